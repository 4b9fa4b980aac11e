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
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model.anchors import WEIGHTS
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import How, Inside, Path, Search, Use
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, function_of, scope_of, self_class
from dpfix.editing import operations as op
from dpfix.editing.support import Support
from dpfix.findings import Fix
from dpfix.transforms.form import Form, brief, change, require
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared.following import tensor_on

_LOOKUPS = ("parameters", "named_parameters")


class Lookup(NamedTuple):
    call: ast.Call
    module: ast.expr
    first: ast.expr | None
    """The `next(...)` or `list(...)[0]` around it that takes a single parameter."""

    @property
    def path(self) -> Path:
        return (Inside.ITEM,) if syntax.last_name(self.call) == "parameters" else (Inside.ITEM, 1)


def check(facts: Facts) -> Iterator[Hazard]:
    for name in _LOOKUPS:
        for node in (
            n for s in facts.module.scopes_with(name) for n in s.index.attributes.get(name, [])
        ):
            call = syntax.call_of(node)
            if call and _is_hazard(facts, lookup := Lookup(call, node.value, _first_of(call))):
                yield Hazard(
                    [lookup.first or call],
                    f"`{brief(call)}` is empty on a replica, so "
                    + ("this raises an error" if lookup.first else "this silently sees no weights"),
                    "name the weights (`self.fc.weight`), or do this outside `forward`",
                    [INPUT_DEVICE, HELPER],
                    lookup,
                )


def _is_hazard(facts: Facts, lookup: Lookup) -> bool:
    call, scope = lookup.call, scope_of(lookup.call)
    knows_replicas = "_former_parameters" in {*scope.index.spelled, *scope.index.attributes}
    if not scope.outer or knows_replicas or _has_fallback(lookup):
        return False
    if facts.use_at(call).how is How.INDEX or facts.use_at(call).name == "len":
        return False  # A module's would be a generator.
    is_freezing = any(
        use.name.startswith("requires_grad") and use.how is not How.ATTRIBUTE
        for use in facts.follow(call, lookup.path)
    )
    if is_freezing and not facts.is_entry(scope):
        return False  # Such a method is called on the original first.
    is_reached = facts.runs(call) and facts.is_replica(lookup.module)
    return is_reached and not _is_unused_default(facts, call)


def _is_unused_default(facts: Facts, call: ast.Call) -> bool:
    """`if device is None: device = ...`, where every caller on a replica passes a device."""
    function = function_of(call)
    tests = [
        o.test
        for o, arm in syntax.branches(call).items()
        if isinstance(o, ast.If | ast.IfExp) and arm == "body"
    ]
    names = {
        ast.unparse(test).removesuffix(" is None")
        for test in tests
        if isinstance(test, ast.Compare)
    }
    optional = [each for each in function.inputs if each.arg in names] if function else []
    if not function or not optional or facts.is_entry(function):
        return False
    calls = [
        (u.at, callee) for u, callee in facts.calls(function, Search.PROJECT) if facts.runs(u.at)
    ]
    passed = [
        callee.bind(at) if callee and isinstance(at, ast.Call) else {} for at, callee in calls
    ]
    return any(
        all(each in given and not _may_be_none(facts, given[each]) for given in passed)
        for each in optional
    )


def _may_be_none(facts: Facts, node: ast.expr) -> bool:
    return any(
        value.is_none or (value.is_argument and not value.path) for value in facts.values(node)
    )


def _has_fallback(lookup: Lookup) -> bool:
    if isinstance(lookup.first, ast.Call) and len(lookup.first.args) > 1:
        return True
    caught = [
        syntax.last_name(name)
        for outer, arm in syntax.branches(lookup.call).items()
        for handler in (getattr(outer, "handlers", []) if arm == "body" else [])
        if not isinstance(handler.body[-1], ast.Raise)
        for name in syntax.walk(handler.type or ast.Name("Exception"))
    ]
    return bool(lookup.first and {"StopIteration", "IndexError", "Exception"} & {*caught})


def _first_of(call: ast.Call) -> ast.expr | None:
    loop = syntax.parent(call)
    node = syntax.parent(loop) if isinstance(loop, ast.comprehension) else call
    while (outer := syntax.call_taking(node)) and syntax.last_name(outer) in (
        "iter",
        "list",
        "tuple",
    ):
        node = outer
    if outer and syntax.last_name(outer) == "next":
        return outer
    around = syntax.parent(node)
    if isinstance(around, ast.Attribute) and around.attr == "__next__":
        return syntax.call_of(around)
    is_indexed = isinstance(around, ast.Subscript) and around.value is node
    return around if is_indexed and not isinstance(around.slice, ast.Slice) else None  # type: ignore[attr-defined,return-value]


def _check_is_plain(facts: Facts, lookup: Lookup) -> None:
    function = function_of(lookup.call)
    is_cached = function and function.is_marked("cached_property", "lru_cache", "cache")
    require(not is_cached, "the result is cached, so replicas may get the original's")
    require(
        isinstance(lookup.module, ast.Name) or not self_class(lookup.module),
        "it goes through `super()`",
    )
    for owner in (value.ref for value in facts.values(lookup.module)):
        for member in facts.classes.family(owner) if isinstance(owner, Class) else ():
            require(
                not any(map(member.method, _LOOKUPS)),
                f"`{member.name}` has its own idea of `parameters()`",
            )


def _use_input_device(facts: Facts, lookup: Lookup) -> Fix:
    _check_is_plain(facts, lookup)
    first, cls = lookup.first, self_class(lookup.module)
    device = syntax.attribute_on(first) if first else None
    plain = (f"next({ast.unparse(lookup.call)})", f"list({ast.unparse(lookup.call)})[0]")
    is_first = first and ast.unparse(first) in plain and len(lookup.path) == 1
    require(is_first and device and device.attr == "device", "it needs more than a device")
    assert first and device
    require(cls, "it is not the module's own device")
    assert cls
    is_placed = any(facts.layer_devices(member) for member in facts.classes.family(cls))
    require(not is_placed, "the class puts layers on devices one by one")
    require(not facts.is_traced, "the project traces a model, in which an input's device is frozen")
    tensor = facts.certain.name_beside(device, WEIGHTS) or tensor_on(facts, device)
    return Fix(f"use the device of `{tensor}`", (change(facts, first, op.Replace(tensor)),))


def _use_helper(facts: Facts, lookup: Lookup) -> Fix:
    _check_is_plain(facts, lookup)
    call, support = lookup.call, Support(facts.names, lookup.call)
    require(not syntax.is_spread(call), "its arguments are spread")
    if len(lookup.path) == 1 and not syntax.arguments(call):
        edits = [change(facts, call, op.MethodToFunction(support.helper("_replica_parameters")))]
    elif len(lookup.path) == 1:
        edits = [change(facts, call, op.MethodToFunction(support.helper("_own_parameters")))]
    else:
        edits = [change(facts, call, op.MethodToFunction(support.helper("_named_parameters")))]
    return Fix("read the parameters in a way that works on replicas", (*support.edits, *edits))


def _uses(facts: Facts, lookup: Lookup) -> Iterator[Use]:
    """What happens to the parameters. A replica's are plain tensors, and are thrown away."""
    for use in facts.deep_uses(lookup.call, lookup.path):
        # One parameter that serves as an example raised an error before, so can get no worse.
        is_example = lookup.first and use.how in (How.ESCAPE, How.RETURN, How.METHOD, How.STORE)
        yield from [] if is_example else [use]


INPUT_DEVICE = Form("an input's device", _use_input_device)
HELPER = Form(
    "a replica's copies",
    _use_helper,
    _uses,
    keeps={
        *(How.OPERAND, How.INSPECT, How.TRUTH, How.MOVE, How.PLACE, How.ANY_DEVICE, How.NUMBER),
        *((How.COMPARE, name) for name in ("Lt", "LtE", "Gt", "GtE", "Eq", "NotEq")),
        *(
            How.SHOW,
            How.DISCARD,
            How.ITERATE,
            How.RETURN,
            (How.ATTRIBUTE, "data"),
            (How.ATTRIBUTE, "T"),
            (How.ATTRIBUTE, ""),
        ),
    },
)
RULE = Rule(__name__, __doc__, check)
