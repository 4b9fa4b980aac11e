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

dpfix writes an input's device where only the device is needed, and that input is sure to be beside
the weights. It never takes a dtype from an input. Otherwise it adds a helper, and
writes `_replica_parameters(self)`, which on one device is `self.parameters()`.

`get_parameter("fc.weight")` becomes `self.fc.weight`. A weight taken from `state_dict()`, and an
attribute that was set on a parameter, are reported too.

It declines code that tests `requires_grad` or `isinstance(p, nn.Parameter)`, or that changes the
parameters: a replica's copies are plain tensors, and are thrown away. A lookup with a fallback
(`next(..., default)`, `except StopIteration`) is not reported.
"""

import ast
from collections.abc import Iterator
from keyword import iskeyword
from typing import NamedTuple

from dpfix.analysis.model.anchors import WEIGHTS
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import (
    How,
    Inside,
    Kind,
    Path,
    Search,
    Use,
    classes_of,
    has,
    named,
)
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Function, function_of, own_name, scope_of, self_class
from dpfix.editing import operations as op
from dpfix.editing.support import Support
from dpfix.findings import Fix
from dpfix.transforms.form import Form, brief, change, require, where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import originals
from dpfix.transforms.shared.following import check_can_follow, tensor_on
from dpfix.transforms.shared.stored_tensors import is_moved_by_its_fix

_BY_NAME = ("get_parameter", "state_dict")
_OF_TENSORS = ("data", "grad", "requires_grad")
_GATHERERS = ("iter", "list", "tuple")


class Lookup(NamedTuple):
    call: ast.Call
    module: ast.expr
    first: ast.expr | None
    """The `next(...)` or `list(...)[0]` around it that takes a single parameter."""

    @property
    def path(self) -> Path:
        return (Inside.ITEM,) if syntax.last_name(self.call) == "parameters" else (Inside.ITEM, 1)


def lookups(facts: Facts) -> Iterator[Lookup]:
    for call in (call for name in originals.LOOKUPS for call in facts.module.calls_named(name)):
        if module := syntax.receiver_of(call):
            yield Lookup(call, module, _first_of(call))


def check(facts: Facts) -> Iterator[Hazard]:
    for lookup in lookups(facts):
        call, module, _ = lookup
        if _is_hazard(facts, lookup):
            effect = "raises an error" if lookup.first else "silently sees no weights"
            yield Hazard(
                [lookup.first or call],
                f"`{brief(call)}` is empty on a replica, so this {effect}",
                f"name the weights, as in `{brief(module)}.LAYER.weight`, or move "
                f"`{brief(call)}` out of what `forward` runs",
                [INPUT_DEVICE, HELPER],
                lookup,
            )
    yield from _marks_on_weights(facts)
    for call in (call for name in _BY_NAME for call in facts.module.calls_named(name)):
        owner = syntax.receiver_of(call)
        if owner and _needs_weights(facts, call) and facts.runs(call) and facts.is_replica(owner):
            key = syntax.argument(call, 0) or getattr(syntax.parent(call), "slice", None)
            path = f"{brief(owner)}.{syntax.string_of(key) or 'LAYER.weight'}"
            yield Hazard(
                [call],
                f"`{brief(call)}` finds no parameters on a replica",
                f"read `{path}{'.detach()' * (syntax.last_name(call) == 'state_dict')}`",
                [BY_NAME],
                call,
            )


def _marks_on_weights(facts: Facts) -> Iterator[Hazard]:
    """`self.weight.fast = ...`: a replica's weight is a new tensor, without such attributes."""
    for attribute in (
        n for s in facts.module.walk() for ns in s.index.attributes.values() for n in ns
    ):
        name, weight = attribute.attr, attribute.value
        if syntax.is_store(attribute) and own_name(weight) and name not in _OF_TENSORS:
            if has(facts.values(weight), Kind.PARAMETER) and not facts.runs(attribute, Search.NEAR):
                reads = (scope_of(weight).owner or facts.module).attributes(name)
                if any(syntax.same(n, attribute) and facts.runs(n) for n in reads):
                    own = f"self.{own_name(weight)}_{name}"
                    yield Hazard(
                        [attribute],
                        f"a replica's `{brief(weight)}` is a new tensor, which has no `{name}`",
                        f"keep it in `{own}`, and move it to the input's device where it is used",
                        "the code that sets it would have to change too",
                    )


def _needs_weights(facts: Facts, call: ast.Call) -> bool:
    """A state that is only saved or loaded is for other code, and has its buffers anyway."""
    if syntax.last_name(call) == "get_parameter":
        return not any(c for c in facts.callees(call))
    key = syntax.string_of(getattr(syntax.parent(call), "slice", None)) or ""
    uses = facts.follow(call, (Inside.VALUE,))
    return "running_" not in key and any(use.how in (How.OPERAND, How.INSPECT) for use in uses)


def _read_by_name(facts: Facts, call: ast.Call) -> Fix:
    """`get_parameter` itself only follows the attributes."""
    path = syntax.string_of(syntax.argument(call, 0, "target")) or ""
    is_plain = all(n.isidentifier() and not iskeyword(n) and n[:2] != "__" for n in path.split("."))
    require(syntax.last_name(call) == "get_parameter" and is_plain, "it spells out no attribute")
    require(not syntax.is_tried(call), "an error of it may be expected")
    code = f"{ast.unparse(syntax.receiver_of(call) or call)}.{path}"
    return Fix(f"read `{code}`", (change(facts, call, op.Replace(code)),))


def _uses_of_weight(facts: Facts, call: ast.Call) -> Iterator[Use]:
    return facts.deep_uses(call)


def _is_hazard(facts: Facts, lookup: Lookup) -> bool:
    call, function = lookup.call, function_of(lookup.call)
    if not function or _has_fallback(lookup) or originals.knows_replicas(function):
        return False
    if facts.use_at(call).how is How.INDEX or facts.use_at(call).name == "len":
        return False  # A module's would be a generator.
    changes = [use.name for use in facts.follow(call, lookup.path) if use.how is not How.ATTRIBUTE]
    if {"requires_grad", "requires_grad_"} & {*changes} and not facts.is_entry(function):
        return False  # A method that freezes them is called on the original first.
    is_reached = facts.runs(call) and facts.is_replica(lookup.module)
    return is_reached and not _is_unused_default(facts, call, function)


def _is_unused_default(facts: Facts, call: ast.Call, function: Function) -> bool:
    """`if device is None: device = ...`, where every caller on a replica passes a device."""
    optional = []
    for test in syntax.conditions(call, "body"):
        match test:
            case ast.Compare(ast.Name(name), [ast.Is()], [ast.Constant(None)]):
                optional += [each for each in function.inputs if each.arg == name]
    if not optional or facts.is_entry(function):
        return False
    passed = [
        callee.bind(use.at) if callee and isinstance(use.at, ast.Call) else {}
        for use, callee in facts.calls(function, Search.PROJECT)
        if facts.runs(use.at)
    ]
    return any(all(_is_set(facts, given.get(each)) for given in passed) for each in optional)


def _is_set(facts: Facts, node: ast.expr | None) -> bool:
    values = facts.values(node) if node else ()
    return bool(node) and not any(v.is_none or (v.is_argument and not v.path) for v in values)


def _has_fallback(lookup: Lookup) -> bool:
    if isinstance(lookup.first, ast.Call) and len(lookup.first.args) > 1:
        return True
    caught = syntax.caught(lookup.call)
    return bool(lookup.first and {"StopIteration", "IndexError", "Exception"} & caught)


def _first_of(call: ast.Call) -> ast.expr | None:
    loop = syntax.parent(call)
    node = syntax.parent(loop) if isinstance(loop, ast.comprehension) else call
    while (outer := syntax.call_taking(node)) and syntax.last_name(outer) in _GATHERERS:
        node = outer
    match around := syntax.parent(node):
        case ast.Call() if syntax.last_name(around) == "next":
            return around
        case ast.Attribute(attr="__next__"):
            return syntax.call_of(around)
        case ast.Subscript() if around.value is node and not isinstance(around.slice, ast.Slice):
            return around
    return None


def _check_is_plain(facts: Facts, lookup: Lookup) -> None:
    function = function_of(lookup.call)
    is_cached = function and function.is_marked("cached_property", "lru_cache", "cache")
    require(not is_cached, "the result is cached, so replicas may get the original's")
    require(syntax.last_name(lookup.module) != "super", "it goes through `super()`")
    for member in (
        m for c in classes_of(facts.origins(lookup.module)) for m in facts.classes.family(c)
    ):
        require(
            not any(map(member.method, originals.LOOKUPS)),
            f"`{member.name}` has its own `parameters`",
        )


def _is_first_device(node: ast.AST, lookup: ast.Call) -> bool:
    """`next(m.parameters()).device` or `list(m.parameters())[0].device`."""
    match node:
        case ast.Attribute(
            ast.Call(ast.Name("next"), [given])
            | ast.Subscript(ast.Call(ast.Name("list"), [given]), ast.Constant(0)),
            "device",
        ):
            is_bare = syntax.last_name(lookup) == "parameters" and not syntax.arguments(lookup)
            return given is lookup and is_bare
    return False


def _use_input_device(facts: Facts, lookup: Lookup) -> Fix:
    _check_is_plain(facts, lookup)
    around = syntax.parent(lookup.first or lookup.call)
    is_own = self_class(lookup.module) and _is_first_device(around, lookup.call)
    require(is_own, "it needs more than the module's own device")
    assert isinstance(around, ast.Attribute)
    check_can_follow(facts, around)
    for use in facts.follow(around):
        is_about_module = use.how is How.COMPARE or facts.moves_a_module(use.at)
        require(not is_about_module, f"{where(use.node)} asks where the module is")
    tensor = facts.certain.name_beside(around, WEIGHTS) or tensor_on(facts, around)
    return Fix(f"use the device of `{tensor}`", (change(facts, around.value, op.Replace(tensor)),))


def _use_helper(facts: Facts, lookup: Lookup) -> Fix:
    _check_is_plain(facts, lookup)
    call, support = lookup.call, Support(facts, lookup.call)
    require(not syntax.is_spread(call), "its arguments are spread")
    unnamed = "_own_parameters" if syntax.arguments(call) else "_replica_parameters"
    helper = support.helper(unnamed if len(lookup.path) == 1 else "_named_parameters")
    edit = change(facts, call, op.MethodToFunction(helper))
    return Fix("read the parameters in a way that works on replicas", (*support.edits, edit))


def _uses(facts: Facts, lookup: Lookup) -> Iterator[Use]:
    """What happens to the parameters. A replica's are plain tensors, and are thrown away."""
    for use in facts.deep_uses(lookup.call, lookup.path):
        # One parameter that serves as an example raised an error before, so can get no worse.
        if not (lookup.first and use.how in (How.ESCAPE, How.RETURN, How.METHOD, How.STORE)):
            yield use
    for use in facts.journey(lookup.call, lookup.path):
        others = facts.companions(use) if use.how is How.MIX else []
        yield from [] if all(is_moved_by_its_fix(facts, each) for each in others) else [use]


INPUT_DEVICE = Form("an input's device", _use_input_device)
HELPER = Form(
    "a replica's copies",
    _use_helper,
    _uses,
    keeps={
        *(How.OPERAND, How.INSPECT, How.TRUTH, How.MOVE, How.PLACE, How.ANY_DEVICE, How.NUMBER),
        *(How.SHOW, How.DISCARD, How.ITERATE, How.RETURN, (How.ATTRIBUTE, "")),
        *named(How.COMPARE, "Lt LtE Gt GtE Eq NotEq"),
        *named(How.ATTRIBUTE, "data T"),
    },
    is_inert=True,
)
BY_NAME = Form("a replica's copy", _read_by_name, _uses_of_weight, HELPER.keeps, is_inert=True)
RULE = Rule(__name__, __doc__, check)
