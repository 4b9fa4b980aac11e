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

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import Class, Scope, code, is_self, scope_of
from dpfix.analysis.value import Kind, has
from dpfix.findings import Fix
from dpfix.rewriting import edits, support
from dpfix.rewriting.edits import Decline, brief
from dpfix.transforms.rule import Hazard, Rule, matches_of

_ONLY_ON_PARAMETERS = ("requires_grad", "requires_grad_", "grad", "is_leaf", "register_hook")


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
    if (
        not scope_of(call).outer
        or has_fallback(call)
        or "_former_parameters" in scope_of(call).text
    ):
        return False
    if tree.last_name(tree.call_taking(call) or call) == "len" or (
        tree.field_of(call) == "value" and isinstance(tree.parent(call), ast.Subscript)
    ):
        return False  # A module's would be a generator.
    if is_freezing(facts, call) and not facts.reach.is_entry(scope_of(call)):
        return False  # Such a method is called on the original first.
    return facts.reach.runs(call) and facts.reach.is_replica(module)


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
    return any(name.startswith("requires_grad") for name in names) or bool(
        re.search(r"\.requires_grad(_\(| = )", code(tree.statement_of(call)))
    )


def _first_of(call: ast.Call) -> ast.expr | None:
    """The `next(...)` or `list(...)[0]` that takes a single parameter."""
    node: ast.expr = call
    if isinstance(loop := tree.parent(call), ast.comprehension):
        node = tree.parent(loop)  # type: ignore[assignment]
    while (outer := tree.call_taking(node)) and tree.last_name(outer) in ("iter", "list", "tuple"):
        node = outer
    if outer and tree.last_name(outer) == "next":
        return outer
    if (method := tree.method_call_on(node)) and tree.last_name(method) == "__next__":
        return method
    index = tree.parent(node)
    is_one = isinstance(index, ast.Subscript) and not isinstance(index.slice, ast.Slice)
    return index if is_one and isinstance(index, ast.Subscript) and index.value is node else None


def rewrite(facts: Facts, call: ast.Call, module: ast.expr) -> Fix:
    if "cached_property" in getattr(scope_of(call), "decorators", ()):
        raise Decline("the result is cached, so replicas may get the original's")
    whole = [node for node in tree.outward(call) if isinstance(node, ast.expr)][-1]
    for lookup in tree.find_all(whole, ast.Call):
        if tree.last_name(lookup) in torchlib.YIELDS_PARAMETERS:
            _check_uses(facts, lookup)
    name = tree.last_name(call)
    for owner in (value.ref for value in facts.values.of(module)):
        if isinstance(owner, Class) and any(
            member.method(method)
            for method in torchlib.YIELDS_PARAMETERS
            for member in facts.classes.family(owner, f"def {method}(")
        ):
            raise Decline(f"`{owner.name}` has its own idea of `parameters()`")
    first = _first_of(call)
    is_plain = not tree.arguments(call) and not tree.enclosing(call, ast.comprehension)
    is_head = first and (isinstance(first, ast.Call) or code(first).endswith("[0]"))
    if first and is_head and is_plain and name == "parameters" and not edits.has_comment(first):
        device = tree.attribute_on(first)
        if device and device.attr == "device" and is_self(module):
            if tensor := facts.weights.input_beside_weights(device):
                return Fix(f"use the device of `{tensor}`", (edits.replace(first, tensor),))
        if path := facts.weights.first_parameter(module):
            return Fix(f"name `{path}`", (edits.replace(first, f"_0_.{path}", module),))
    return _use_helper(facts, call, module)


def _use_helper(facts: Facts, call: ast.Call, module: ast.expr) -> Fix:
    if isinstance(module, ast.Call) and is_self(module):
        raise Decline("it goes through `super()`")
    needs = support.Support(facts, call)
    arguments = [module, *call.args, *call.keywords]
    holes = ", ".join(f"_{i}_" for i in range(len(arguments)))
    if len(call.args) > 2 or any(k.arg not in ("prefix", "recurse") for k in call.keywords):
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


def _check_uses(facts: Facts, call: ast.Call) -> None:
    """Follow the parameters through the function, and into those that they are handed to."""
    reached = [node for node in tree.outward(call) if isinstance(node, ast.expr)]
    pending = _parameters_from(facts, call)
    for lambda_ in tree.find_all(reached[-1], ast.Lambda):
        pending += [use for arg in lambda_.args.args for use in variables.uses(arg)]
    seen = set(pending)
    for node in pending:
        attribute, taker = tree.attribute_on(node), tree.call_taking(node)
        following: list[ast.expr] = []
        if attribute and attribute.attr in _ONLY_ON_PARAMETERS:
            raise Decline(f"`{attribute.attr}` means something else on a replica's copies")
        if taker and tree.last_name(taker) in ("isinstance", "type", "id"):
            raise Decline("a replica's copies are plain tensors, not the parameters themselves")
        is_spread = isinstance(tree.parent(node), ast.Starred)
        keeper = tree.call_taking(tree.parent(node)) if is_spread else taker
        if keeper and _keeps_parameters(keeper, is_spread):
            raise Decline(f"`{brief(keeper.func)}` may need the parameters themselves")
        if _is_changed(node):
            raise Decline("it changes the parameters, and a replica's copies are thrown away")
        if attribute and attribute.attr == "data":
            following = facts.contents.aliases(attribute)
        elif taker and (function := facts.devices.callee(taker)):
            given = [p for p, argument in function.bind(taker).items() if argument is node]
            following = [use for parameter in given for use in variables.uses(parameter)]
            following += [
                element for use in following for element in facts.ownership.taken_from(use)
            ]
        pending += [new for new in following if new not in seen]
        seen.update(following)


def _parameters_from(facts: Facts, call: ast.Call) -> list[ast.expr]:
    """The expressions that give the parameters, together or one at a time."""
    found = facts.contents.aliases(call) + facts.ownership.taken_from(call)
    for node in found:
        outer = tree.parent(node)
        is_collected = isinstance(outer, tree.Comprehension) and tree.field_of(node) in (
            "elt",
            "value",
        )
        is_collected |= isinstance(outer, ast.BinOp) and has(facts.values.of(outer), Kind.LIST)
        taker = tree.call_taking(node)
        if taker and tree.last_name(taker) in ("dict", "filter", "chain", "sorted"):
            outer, is_collected = taker, True
        if is_collected and isinstance(outer, ast.expr) and outer not in found:
            found += facts.contents.aliases(outer) + facts.ownership.taken_from(outer)
    return found


def _keeps_parameters(call: ast.Call, is_spread: bool) -> bool:
    """An optimiser or another class, or an autograd function whose `backward` may look again."""
    name = tree.last_name(call)
    return (
        name == "apply"
        or (is_spread and name not in ("zip", "chain"))
        or (name[:1].isupper() and not name.endswith(("Tensor", "Variable")))
    )


def _is_changed(node: ast.expr) -> bool:
    outer, method, taker = tree.parent(node), tree.method_call_on(node), tree.call_taking(node)
    is_part_set = (
        isinstance(outer, ast.Attribute | ast.Subscript)
        and outer.value is node
        and tree.is_store(outer)
    )
    names = [tree.last_name(method)] if method else []
    names += [tree.last_name(taker)] if taker and taker.args[:1] == [node] else []
    is_in_place = any(name.endswith("_") and not name.endswith("__") for name in names)
    return is_part_set or is_in_place or tree.is_store(node)


_CUES = matches_of(r"meters\b(?:(?<=\.parameters)|(?<=\.named_parameters))")
RULE = Rule(__name__, __doc__, check_scope=check, cues=_CUES)
