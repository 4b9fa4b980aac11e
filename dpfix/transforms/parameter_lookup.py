"""`parameters()` or `named_parameters()` in code that runs on a replica.

A replica has no parameters of its own, so `next(self.parameters())` raises `StopIteration` and a
sum over them is silently zero.

Before:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + torch.ones(4, device=next(self.parameters()).device)
```

After:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + torch.ones(4, device=x.device)
```

dpfix takes the first of these that is sound:

1. The device of a required input that reaches a layer without being moved. Never its dtype.
2. The first parameter by name, such as `self.fc.weight`, where that is certain.
3. A helper in the file, `_replica_parameters(self)`, which works on replicas too.

It declines code that tests `requires_grad` or `isinstance(p, nn.Parameter)`, or that changes the
parameters: a replica's copies are plain tensors, and are thrown away. A lookup with a fallback
(`next(..., default)`, `except StopIteration`) is not reported.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import partial

from dpfix.analysis import torchlib, tree
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import Class, Scope, code, function_of, is_self, scope_of
from dpfix.findings import Fix
from dpfix.rewriting import edits, support
from dpfix.rewriting.edits import Decline, brief
from dpfix.rewriting.parameter_uses import check_copies_suffice
from dpfix.transforms.rule import Hazard, Rule, matches_of


def check(facts: Facts, scope: Scope) -> Iterator[Hazard]:
    for name in sorted(torchlib.YIELDS_PARAMETERS):
        for node in scope.index.attributes.get(name, []):
            call = tree.call_of(node)
            if call and is_hazard(facts, call, node.value):
                first = _first_of(call)
                yield Hazard(
                    [first or call],
                    f"`{brief(call)}` is empty on a replica, so "
                    + ("this raises an error" if first else "this silently sees no weights"),
                    "name the weights (`self.fc.weight`), or do this outside `forward`",
                    partial(rewrite, facts, call, node.value),
                )


def is_hazard(facts: Facts, call: ast.Call, module: ast.expr) -> bool:
    scope = scope_of(call)
    if not scope.outer or has_fallback(call) or "_former_parameters" in scope.text:
        return False
    if _is_used_as_a_list(call):
        return False  # A module's would be a generator.
    if is_freezing(facts, call) and not facts.reach.is_entry(scope):
        return False  # Such a method is called on the original first.
    is_reached = facts.reach.runs(call) and facts.reach.is_replica(module)
    return is_reached and not is_unused_default(facts, call)


def is_unused_default(facts: Facts, call: ast.Call) -> bool:
    """`if device is None: device = ...`, where every caller on a replica passes a device."""
    function = function_of(call)
    tests = [
        outer.test
        for outer, arm in tree.branches(call).items()
        if isinstance(outer, ast.If | ast.IfExp) and arm == "body"
    ]
    names = [
        code(test).removesuffix(" is None") for test in tests if code(test).endswith(" is None")
    ]
    if not function or not names or facts.reach.is_entry(function):
        return False
    callers = [
        function.bind(each) for each in facts.usage.calls(function) if facts.reach.runs(each)
    ]
    given = [
        {p.arg for p, node in bound.items() if not _may_be_none(facts, node)} for bound in callers
    ]
    return bool(given) and any(all(name in passed for passed in given) for name in names)


def _may_be_none(facts: Facts, node: ast.expr) -> bool:
    return any(
        value.is_none or (isinstance(value.node, ast.arg) and not value.depth)
        for value in facts.values.of(node)
    )


def _is_used_as_a_list(call: ast.Call) -> bool:
    is_indexed = tree.field_of(call) == "value" and isinstance(tree.parent(call), ast.Subscript)
    return is_indexed or tree.last_name(tree.call_taking(call) or call) == "len"


def has_fallback(call: ast.Call) -> bool:
    first = _first_of(call)
    if isinstance(first, ast.Call) and len(first.args) > 1:
        return True
    handlers = [
        handler
        for outer, arm in tree.branches(call).items()
        if isinstance(outer, ast.Try) and arm == "body"
        for handler in outer.handlers
        if not isinstance(handler.body[-1], ast.Raise)
    ]
    caught = r"StopIteration|IndexError|\bException"
    return first is not None and any(
        not h.type or re.search(caught, code(h.type)) for h in handlers
    )


def is_freezing(facts: Facts, call: ast.Call) -> bool:
    uses = [tree.attribute_on(use) for use in facts.ownership.taken_from(call)]
    names = [use.attr for use in uses if use and (tree.is_store(use) or tree.call_of(use))]
    is_in_statement = re.search(r"\.requires_grad(_\(| = )", code(tree.statement_of(call)))
    return bool(is_in_statement) or any(name.startswith("requires_grad") for name in names)


def _first_of(call: ast.Call) -> ast.expr | None:
    """The `next(...)` or `list(...)[0]` that takes a single parameter."""
    loop = tree.parent(call)
    node = tree.parent(loop) if isinstance(loop, ast.comprehension) else call
    while (outer := tree.call_taking(node)) and tree.last_name(outer) in ("iter", "list", "tuple"):
        node = outer
    if outer and tree.last_name(outer) == "next":
        return outer
    if (method := tree.method_call_on(node)) and tree.last_name(method) == "__next__":
        return method
    index = tree.parent(node)
    if isinstance(index, ast.Subscript) and index.value is node:
        return None if isinstance(index.slice, ast.Slice) else index
    return None


def rewrite(facts: Facts, call: ast.Call, module: ast.expr) -> Fix:
    if "cached_property" in getattr(scope_of(call), "decorators", ()):
        raise Decline("the result is cached, so replicas may get the original's")
    check_copies_suffice(facts, call)
    for owner in (value.ref for value in facts.values.of(module)):
        if isinstance(owner, Class) and _overrides_lookup(facts, owner):
            raise Decline(f"`{owner.name}` has its own idea of `parameters()`")
    first = _first_of(call)
    if first and _is_plainly_first(call, first):
        device = tree.attribute_on(first)
        if device and device.attr == "device" and is_self(module):
            if tensor := facts.weights.input_beside_weights(device):
                return Fix(f"use the device of `{tensor}`", (edits.replace(first, tensor),))
        if path := facts.weights.first_parameter(module):
            return Fix(f"name `{path}`", (edits.replace(first, f"_0_.{path}", module),))
    return _use_helper(facts, call, module)


def _overrides_lookup(facts: Facts, cls: Class) -> bool:
    return any(
        member.method(name)
        for name in torchlib.YIELDS_PARAMETERS
        for member in facts.classes.family(cls, f"def {name}(")
    )


def _is_plainly_first(call: ast.Call, taken: ast.expr) -> bool:
    is_plain = not tree.arguments(call) and not tree.enclosing(call, ast.comprehension)
    is_head = isinstance(taken, ast.Call) or code(taken).endswith("[0]")
    is_unnamed = tree.last_name(call) == "parameters"
    return is_plain and is_head and is_unnamed and not edits.has_comment(taken)


def _use_helper(facts: Facts, call: ast.Call, module: ast.expr) -> Fix:
    if isinstance(module, ast.Call) and is_self(module):
        raise Decline("it goes through `super()`")
    needs = support.Support(facts, call)
    arguments = [module, *call.args, *call.keywords]
    holes = ", ".join(f"_{i}_" for i in range(len(arguments)))
    is_spread = any(isinstance(argument, ast.Starred) for argument in call.args)
    if (
        is_spread
        or len(call.args) > 2
        or any(k.arg not in ("prefix", "recurse") for k in call.keywords)
    ):
        raise Decline("the helper does not take these arguments")
    if tree.last_name(call) == "named_parameters":
        template = f"{needs.helper(support.NAMED_PARAMETERS)}({holes})"
    elif len(arguments) == 1:
        template = f"{needs.helper(support.PARAMETERS)}({holes})"
    else:
        arguments = [module, tree.arguments(call)[0]]
        template = f"(p for _, p in {needs.helper(support.NAMED_PARAMETERS)}(_0_, recurse=_1_))"
    edit = edits.replace(call, template, *arguments)
    return Fix("read the parameters in a way that works on replicas", (edit,), support=needs.edits)


_CUES = matches_of(r"meters\b(?:(?<=\.parameters)|(?<=\.named_parameters))")
RULE = Rule(__name__, __doc__, check_scope=check, cues=_CUES)
