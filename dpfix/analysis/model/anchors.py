"""Where a tensor must be. These answers are for rewrites, so they take certain questions.

They rest on one fact: the program worked on one device. So what met in an operation was on one
device, and what went into a layer was a tensor beside its weights.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import Any

from dpfix.analysis.model import callees, callers, contents, library, reach
from dpfix.analysis.model.library import Lands, Rank, Signature
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.uses import classify
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    TENSORS,
    Device,
    How,
    Kind,
    Place,
    Search,
    Value,
    has,
    only,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Function, function_of, own_name, scope_of
from dpfix.analysis.solver import query

WEIGHTS = Device(Place.REPLICA)
_SOMEWHERE = Device(Place.FIXED)
"""A tensor for certain, on a device that cannot be told."""
_MAY_BE_NO_TENSOR = Device(Place.UNKNOWN)


def device_of(q: Questions, node: ast.AST) -> Device:
    return _one(_devices(q, node))


def is_tensor(q: Questions, node: ast.AST) -> bool:
    return device_of(q, node) != _MAY_BE_NO_TENSOR


def _one(found: Iterable[Device]) -> Device:
    distinct = set(found)
    if not distinct or _MAY_BE_NO_TENSOR in distinct:
        return _MAY_BE_NO_TENSOR
    return distinct.pop() if len(distinct) == 1 else _SOMEWHERE


@query("anchors")
def _devices(q: Questions, node: ast.AST) -> Iterable[Device]:
    if isinstance(node, ast.arg):
        return [_arriving(q, node)]
    if isinstance(node, ast.Name) and not syntax.is_store(node):
        found = variables.definitions(node)
        if found and all(scope_of(binding) is scope_of(node) for binding in found):
            return [device for binding in found for device in _devices(q, binding)]
    elif syntax.is_store(node):
        outer = syntax.parent(node)
        if isinstance(outer, ast.AugAssign) and isinstance(node, ast.Name):
            before = [
                d for b in variables.definitions(node) if b is not node for d in _devices(q, b)
            ]
            return _together([before, _devices(q, outer.value)])
        is_element = isinstance(outer, ast.For | ast.comprehension)
        if source := outer.iter if is_element else syntax.value_of(node):  # type: ignore[attr-defined]
            if not is_element or _MAY_BE_NO_TENSOR not in _devices(q, source):
                return _devices(q, source)
    elif isinstance(node, ast.Call):
        return _returned(q, node)
    elif isinstance(node, ast.BinOp | ast.UnaryOp) and not isinstance(node.op, ast.Not | ast.Mod):
        return _together(
            [_devices(q, n) for n in ast.iter_child_nodes(node) if isinstance(n, ast.expr)]
        )
    elif isinstance(node, ast.IfExp):
        return [device for option in syntax.alternatives(node) for device in _devices(q, option)]
    elif (
        isinstance(node, ast.Subscript)
        or library.TENSOR_PROPERTIES.get(getattr(node, "attr", "")) is Kind.TENSOR
    ):
        whole = _devices(q, node.value)  # type: ignore[attr-defined]
        if _MAY_BE_NO_TENSOR not in whole:
            return whole
    return _by_kind(q, node)


def _by_kind(q: Questions, node: ast.AST) -> list[Device]:
    values = [given for value in q.values(node) for given in q.given(value)]
    if only(values, Kind.PARAMETER, Kind.BUFFER) and all(value.is_member for value in values):
        return [WEIGHTS]
    return [_SOMEWHERE if only(values, *TENSORS) else _MAY_BE_NO_TENSOR]


def _together(operands: Iterable[Iterable[Device]]) -> list[Device]:
    """The result of arithmetic, which is a tensor if any operand is one."""
    sides = [list(side) for side in operands]
    if not all(sides):
        return []  # Part of a cycle that is still being worked out.
    known = [device for device in map(_one, sides) if device != _MAY_BE_NO_TENSOR]
    anchored = [device for device in known if device.place is Place.REPLICA]
    return [WEIGHTS] if WEIGHTS in known else anchored[:1] or known[:1] or [_MAY_BE_NO_TENSOR]


def _returned(q: Questions, call: ast.Call) -> Iterable[Device]:
    if signature := callees.signature_of(q, call):
        return _from_library(q, call, signature)
    called = _called(q, call)
    if called and all(value.is_member and value.dotted in library.LAYERS for value in called):
        return [
            d
            for layer in called
            for d in _through(
                q, layer, _devices(q, call.args[0]) if call.args else [_MAY_BE_NO_TENSOR]
            )
        ]
    found: list[Device] = []
    is_own = all(value.is_member for value in called)
    for callee in callees.callees(q, call):
        if not callee or callee.function.index.yields or variables.may_reach_end(callee.function):
            return [_MAY_BE_NO_TENSOR]
        passed = callee.bind(call)
        for statement in callee.function.index.returns:
            for device in _devices(q, statement.value) if statement.value else [_MAY_BE_NO_TENSOR]:
                if device.anchor:
                    given = (
                        _devices(q, passed[device.anchor])
                        if device.anchor in passed
                        else [_SOMEWHERE]
                    )
                    found += [_SOMEWHERE if each == _MAY_BE_NO_TENSOR else each for each in given]
                else:
                    found.append(_SOMEWHERE if device == WEIGHTS and not is_own else device)
        if isinstance(callee.function.node, ast.Lambda):
            return [_MAY_BE_NO_TENSOR]
    return found


def _called(q: Questions, call: ast.Call) -> list[Value]:
    """Whatever code out of sight puts in a layer's place must take the same input."""
    return [value for value in q.values(call.func) if not isinstance(value.node, syntax.Unseen)]


def _through(q: Questions, layer: Value, given: Iterable[Device]) -> list[Device]:
    """Where the output of one of torch's layers is, if its input is as given."""
    entry = library.LAYERS.get(layer.dotted)
    if entry and entry.is_simple:
        return [WEIGHTS]
    if layer.dotted == "torch.nn.Sequential" and (stages := _stages(q, layer)):
        for stage in stages:
            given = [device for each in q.values(stage) for device in _through(q, each, given)]
        return list(given)
    may_give_more = (
        not entry or entry.weights is True or entry.is_container or "Max" in layer.dotted
    )
    return [_MAY_BE_NO_TENSOR] if may_give_more or "Loss" in layer.dotted else list(given)


def _stages(q: Questions, layer: Value) -> list[ast.expr]:
    """The layers of a `Sequential` that is written out and never changed."""
    node = layer.node
    if not isinstance(node, ast.Call) or layer.path or syntax.has_star(node.args):
        return []
    return [] if contents.changes(q.guess, layer._replace(whole=None)) else node.args


def _from_library(q: Questions, call: ast.Call, signature: Signature) -> Iterable[Device]:
    given = callees.operands(call, signature)
    is_method = signature.name.startswith("Tensor.")
    if signature.gives is not Kind.TENSOR or (
        is_method and _MAY_BE_NO_TENSOR in _devices(q, given[0])
    ):
        return _by_kind(q, call)
    if callees.is_move(q, call, signature) or signature.lands is Lands.HOST or not given:
        target = syntax.keyword(call, "device") or next(iter(call.args), None)
        is_followed = isinstance(target, ast.Attribute) and target.attr == "device"
        found = _devices(q, target.value) if is_followed else [_SOMEWHERE]  # type: ignore[union-attr]
    elif signature.lands is Lands.MOVED:
        found = [_SOMEWHERE]
    else:
        first = given[0].elts if isinstance(given[0], ast.List | ast.Tuple) else [given[0]]
        found = _together([_devices(q, node) for node in [*first, *given[1 : signature.tensors]]])
    is_scalar = _is_fully_reduced(call, signature)
    return [
        _SOMEWHERE if d == _MAY_BE_NO_TENSOR or (is_scalar and d != WEIGHTS) else d for d in found
    ]


def _arriving(q: Questions, parameter: ast.arg) -> Device:
    function = function_of(parameter)
    assert function
    if parameter not in function.inputs:
        return _MAY_BE_NO_TENSOR
    own = [use for use in variables.uses(parameter) if variables.definitions(use) == [parameter]]
    direct = [use for use in own if scope_of(use) is function and is_inevitable(use)]
    if any(goes_to_weights(q, use) for use in direct):
        return WEIGHTS
    is_shown = any(requires_tensor(q, use) for use in direct)
    if not (is_shown or _is_passed_tensors(q, function, parameter)):
        return _MAY_BE_NO_TENSOR
    given = [call.args[0] for call in function.index.calls if call.args]
    parts = [
        n for n in given if _source(q, n) is parameter and is_inevitable(n, despite=syntax.Loop)
    ]
    return (
        WEIGHTS if any(goes_to_weights(q, n) for n in parts) else Device(Place.REPLICA, parameter)
    )


def is_inevitable(node: ast.AST, after: ast.AST | None = None, despite: Any = ()) -> bool:
    """Whether a node runs whenever its function does, or whenever another node there has."""
    given = syntax.branches(after).items() if after else {}.items()
    first = syntax.end(after) if after else (0, 0)
    jumps = [
        n
        for n in syntax.walk_body(scope_of(node).node)
        if isinstance(n, ast.Return | ast.Continue | ast.Break)
    ]
    return all(
        isinstance(outer, despite) for outer, _ in syntax.branches(node).items() - given
    ) and not any(
        first < syntax.start(jump) and syntax.end(jump) < syntax.start(node) for jump in jumps
    )


def _source(q: Questions, node: ast.AST) -> ast.AST:
    """The tensor that an expression is a part, a view or a simple function of."""
    seen = set()
    while node not in seen:
        seen.add(node)
        if isinstance(node, ast.Name) and syntax.is_load(node):
            node = found[0] if len(found := variables.definitions(node)) == 1 else node
        elif isinstance(node, ast.Name):
            outer = syntax.parent(node)
            node = outer.iter if isinstance(outer, ast.For) else syntax.value_of(node) or node
        elif isinstance(node, ast.Subscript):
            node = node.value
        elif isinstance(node, ast.Call) and (signature := callees.signature_of(q, node)):
            is_beside = signature.lands is Lands.BESIDE and not syntax.keyword(node, "device")
            is_kept = is_beside and signature.tensors == 1 and signature.rank is not Rank.REDUCED
            node = next(iter(callees.operands(node, signature)), node) if is_kept else node
    return node


def goes_to_weights(q: Questions, node: ast.expr) -> bool:
    call = syntax.call_taking(node)
    layers = _called(q, call) if call and call.args[:1] == [node] else ()
    return bool(layers) and all(
        layer.is_member and _needs_weights_beside(q, layer) for layer in layers
    )


def _needs_weights_beside(q: Questions, layer: Value, depth: int = 3) -> bool:
    if layer.kind is not Kind.MODULE or not depth:
        return False
    if layer.dotted == "torch.nn.Sequential":
        firsts = [value for stage in _stages(q, layer)[:1] for value in q.values(stage)]
        return bool(firsts) and all(_needs_weights_beside(q, v, depth - 1) for v in firsts)
    if callee := callees.callee_of(q, layer):
        return any(_devices(q, first) == (WEIGHTS,) for first in callee.function.inputs[:1])
    return layer.dotted in library.LAYERS and library.LAYERS[layer.dotted].is_simple


def requires_tensor(q: Questions, node: ast.expr) -> bool:
    """Whether the operation around an expression would fail if it gave no tensor."""
    outer = syntax.parent(node)
    is_listed = isinstance(outer, ast.List | ast.Tuple) and syntax.is_load(outer)
    use = classify(q, outer if isinstance(outer, ast.List | ast.Tuple) and is_listed else node)
    if not isinstance(use.at, ast.Call) or not (signature := callees.signature_of(q, use.at)):
        return False
    given = callees.operands(use.at, signature)
    if signature.last in library.TAKES_A_LIST or is_listed:
        return is_listed and signature.last in library.TAKES_A_LIST and given[:1] == [outer]
    if signature.name == "torch.einsum":
        return node in given[1:] and len(given) > 2
    if signature.name.startswith("Tensor.") and signature.last not in library.ONLY_ON_TENSORS:
        return node in given[1 : signature.tensors] and is_tensor(q, given[0])
    return node in given[: max(signature.tensors, signature.name.startswith("Tensor."))]


def _is_passed_tensors(q: Questions, function: Function, parameter: ast.arg) -> bool:
    if not reach.is_entry(q, function):
        passed = callers.arguments(q, parameter)
        return all(each and _MAY_BE_NO_TENSOR not in _devices(q, each) for each in passed)
    # DataParallel splits tensors, so a model's only input is one, unless some call shows otherwise.
    is_declared = parameter.annotation and q.names.dotted(parameter.annotation) == "torch.Tensor"
    if function.default(parameter) or not (is_declared or function.inputs == [parameter]):
        return False
    is_opened = any(classify(q, use).how in _SUITS_A_CONTAINER for use in variables.uses(parameter))
    place = function.inputs.index(parameter)
    passed = [
        syntax.keyword(c, parameter.arg) or next(iter(c.args[place:]), None)
        for c in _entry_calls(q, function)
    ]
    return (bool(is_declared) or not is_opened) and all(
        each is None
        or (
            _MAY_BE_NO_TENSOR not in _devices(q, each)
            if reach.is_entry(q, scope_of(each))
            else not has(q.values(each), Kind.CONSTANT, *CONTAINERS)
        )
        for each in passed
    )


_SUITS_A_CONTAINER = (
    How.INDEX,
    How.ITERATE,
    How.TRUTH,
    How.TYPE_TEST,
    How.ATTRIBUTE,
    How.METHOD,
    How.CONTAINS,
    How.NUMBER,
)


def _entry_calls(q: Questions, entry: Function) -> Iterator[ast.Call]:
    """The calls of a class's instances, and in its file those of anything unknown."""
    cls = entry.owner
    assert cls
    for member in [cls, *q.classes.subclasses(cls)]:
        for mention in callers.class_mentions(q, member, Search.PROJECT):
            made = syntax.call_of(mention)
            for use in q.follow(made) if made else ():
                if isinstance(use.at, ast.Call) and (use.how is How.CALL or use.name == entry.name):
                    yield use.at
    for scope in cls.module.walk():
        for call in scope.index.calls:
            is_unknown = isinstance(call.func, ast.Name) and any(
                v.is_argument for v in q.values(call.func)
            )
            yield from [call] * (is_unknown and not reach.is_entry(q, scope))


def name_beside(
    q: Questions, site: ast.AST, device: Device, near: Iterable[ast.AST] = ()
) -> str | None:
    """Code that, at a site, is sure to give a tensor on a device: an input, or else one of `near`."""
    function = function_of(site)
    if not function or isinstance(function.node, ast.Lambda) or device.place is not Place.REPLICA:
        return None
    names = [each.arg for each in function.inputs] + [n.id for n in near if isinstance(n, ast.Name)]
    for name in dict.fromkeys(names):
        found = variables.visible(name, site)
        is_bound = None not in variables.reaching(name, site) and all(
            scope_of(b) is function for b in found
        )
        if is_bound and found and all(device_of(q, binding) == device for binding in found):
            return name
    for node in near:
        is_here = scope_of(node) is function and own_name(node) and not syntax.conditions(node)
        if is_here and device_of(q, node) == device and not function.index.returns[1:]:
            return ast.unparse(node)
    return None


def simple_part(q: Questions, operand: ast.expr) -> str | None:
    """A name in an operand that gives a tensor on its device, and costs nothing to read again."""
    if isinstance(operand, ast.Name) or own_name(operand):
        is_target = isinstance(operand, ast.Name) and syntax.is_store(operand)
        nodes = variables.definitions(operand) if is_target else [operand]  # type: ignore[arg-type]
        is_sure = all(is_tensor(q, node) for node in nodes) or requires_tensor(q, operand)
        return ast.unparse(operand) if is_sure and not may_be_scalar(q, operand) else None
    parts = [n for n in syntax.walk(operand) if isinstance(n, ast.Name) or own_name(n)]
    return name_beside(q, operand, device_of(q, operand), parts)


def may_be_scalar(q: Questions, operand: ast.expr) -> bool:
    """A scalar on the host meets a tensor on any device, so says nothing of where that is."""
    if device_of(q, operand).place is Place.REPLICA:
        return False
    made = [operand, *(value.node for value in q.values(operand))]
    origins = [variables.sole_value(node) for node in made if isinstance(node, ast.expr)]
    for call in (n for origin in origins for n in syntax.walk(origin) if isinstance(n, ast.Call)):
        signature = callees.signature_of(q, call)
        if signature and not syntax.keyword(call, "device"):
            if _is_fully_reduced(call, signature) or signature.last in ("tensor", "as_tensor"):
                return True
    return False


def _is_fully_reduced(call: ast.Call, signature: Signature) -> bool:
    given = len(callees.operands(call, signature)) + len(call.keywords)
    return signature.rank is Rank.REDUCED and given <= max(signature.tensors, 1)
