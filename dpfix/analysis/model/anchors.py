"""Where a tensor must be. These answers are for rewrites, so they take certain questions.

They rest on one fact: the program worked on one device. So what met in an operation was on one
device, and what went into a layer was a tensor beside its weights.
"""

import ast
import re
from collections.abc import Iterable, Sequence

from dpfix.analysis.model import callees, callers, contents, inputs, library, placement, reach
from dpfix.analysis.model.library import Lands, Rank
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.uses import classify
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    TENSORS,
    Device,
    How,
    Kind,
    Place,
    Value,
    has,
    only,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Function, function_of, in_same_scope, own_name, scope_of
from dpfix.analysis.project.variables import is_inevitable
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
    outer = syntax.parent(node)
    match node:
        case ast.arg():
            return [_arriving(q, node)]
        case ast.Name() if syntax.is_augmented(node) and isinstance(outer, ast.AugAssign):
            before = [binding for binding in variables.definitions(node) if binding is not node]
            return _together(q, [_of_all(q, before), _devices(q, outer.value)])
        case _ if syntax.is_store(node):
            if value := syntax.value_of(node):
                return _devices(q, value)
            whole = syntax.value_of(outer) if isinstance(outer, ast.Tuple) else None
            if whole and (call := q.library_call(whole)) and call.last in ("chunk", "split"):
                return _devices(q, call.operands[0]) if call.operands else _by_kind(q, node)
            if isinstance(outer, ast.For | ast.comprehension) and _is_sure(q, outer.iter):
                return _devices(q, outer.iter)
        case ast.Name():
            found = variables.definitions(node)
            if found and all(in_same_scope(binding, node) for binding in found):
                return _of_all(q, found)
        case ast.Call():
            call = q.library_call(node)
            return _from_library(q, call) if call else _returned(q, node)
        case ast.BinOp() | ast.UnaryOp() if not isinstance(node.op, ast.Not | ast.Mod):
            return _together(q, [_devices(q, operand) for operand in syntax.operands(node)])
        case ast.IfExp():
            return _of_all(q, syntax.alternatives(node))
        case ast.Attribute() if library.TENSOR_PROPERTIES.get(node.attr) is not Kind.TENSOR:
            pass
        case ast.Subscript() | ast.Attribute() if _is_sure(q, node.value):
            return _devices(q, node.value)
    return _by_kind(q, node)


def _of_all(q: Questions, nodes: Iterable[ast.AST | None]) -> list[Device]:
    return [d for node in nodes for d in (_devices(q, node) if node else [_MAY_BE_NO_TENSOR])]


def _is_sure(q: Questions, node: ast.AST | None) -> bool:
    """Like `is_tensor`, but true inside a cycle until something shows otherwise."""
    return _MAY_BE_NO_TENSOR not in _of_all(q, [node])


def _as_tensors(found: Iterable[Device]) -> list[Device]:
    return [_SOMEWHERE if device == _MAY_BE_NO_TENSOR else device for device in found]


def _by_kind(q: Questions, node: ast.AST) -> list[Device]:
    values = q.origins(node)
    if only(values, Kind.PARAMETER, Kind.BUFFER) and all(value.is_member for value in values):
        return [WEIGHTS]
    return [_SOMEWHERE if only(values, *TENSORS) else _MAY_BE_NO_TENSOR]


def _together(q: Questions, operands: Iterable[Iterable[Device]]) -> list[Device]:
    """The result of arithmetic, which is a tensor if any operand is one."""
    sides = [list(side) for side in operands]
    if not all(sides):
        return []  # Part of a cycle that is still being worked out.
    known = [device for device in map(_one, sides) if device != _MAY_BE_NO_TENSOR]
    if WEIGHTS in known:
        return [WEIGHTS]
    batches = [
        d for d in known if d.anchor and (len(known) == 1 or inputs.has_dimensions(q, d.anchor))
    ]
    return batches[:1] or [_SOMEWHERE if known else _MAY_BE_NO_TENSOR]


def _returned(q: Questions, call: ast.Call) -> Iterable[Device]:
    called = _called(q, call)
    is_own = all(value.is_member for value in called)
    if called and is_own and all(value.dotted in library.LAYERS for value in called):
        given = _of_all(q, [syntax.argument(call, 0)])
        return [device for layer in called for device in _through(q, layer, given)]
    found: list[Device] = []
    for callee in callees.callees(q, call):
        if not callee or not isinstance(callee.function.node, ast.FunctionDef):
            return [_MAY_BE_NO_TENSOR]
        if callee.function.index.yields or variables.may_reach_end(callee.function):
            return [_MAY_BE_NO_TENSOR]
        for device in _of_all(q, [statement.value for statement in callee.function.index.returns]):
            if device.anchor:
                found += _as_tensors(_of_all(q, [callee.bind(call).get(device.anchor)]))
            else:
                found.append(_SOMEWHERE if device == WEIGHTS and not is_own else device)
    return found


def _called(q: Questions, call: ast.Call) -> list[Value]:
    """Whatever code out of sight puts in a layer's place must take the same input."""
    return [value for value in q.values(call.func) if not isinstance(value.node, syntax.Unseen)]


def _through(q: Questions, layer: Value, given: list[Device]) -> list[Device]:
    """Where the output of one of torch's layers is, if its input is as given."""
    entry = library.LAYERS.get(layer.dotted)
    if entry and entry.is_simple:
        return [WEIGHTS]
    if layer.dotted == "torch.nn.Sequential" and (stages := _stages(q, layer)):
        for stage in stages:
            given = [device for each in q.values(stage) for device in _through(q, each, given)]
        return given
    # Max pooling may also give its indices, and a loss has no dimensions.
    is_plain = entry and not (entry.has_weights or entry.is_container)
    return given if is_plain and not re.search("Max|Loss", layer.dotted) else [_MAY_BE_NO_TENSOR]


def _stages(q: Questions, layer: Value) -> list[ast.expr]:
    """The layers of a `Sequential` that is written out and never changed."""
    node = layer.node
    if not isinstance(node, ast.Call) or layer.path or syntax.has_star(node.args):
        return []
    return [] if contents.changes(q.guess, layer._replace(whole=None)) else node.args


def _from_library(q: Questions, call: library.Call) -> Iterable[Device]:
    given, found = call.operands, [_SOMEWHERE]
    if call.gives is not Kind.TENSOR or (call.owner == "Tensor" and not _is_sure(q, given[0])):
        return _by_kind(q, call.node)
    if call.is_move:
        target = syntax.keyword(call.node, "device") or syntax.argument(call.node, 0)
        if isinstance(target, ast.Attribute) and target.attr == "device":
            found = _of_all(q, [target.value])
    elif call.lands is Lands.BESIDE and given:
        operands = [*syntax.elements(given[0]), *given[1 : call.tensors]]
        found = _together(q, [_devices(q, node) for node in operands])
    return _as_tensors(_SOMEWHERE if call.is_fully_reduced and d != WEIGHTS else d for d in found)


def _arriving(q: Questions, parameter: ast.arg) -> Device:
    function = function_of(parameter)
    if not function or parameter not in function.inputs:
        return _MAY_BE_NO_TENSOR
    own = [use for use in variables.uses(parameter) if variables.definitions(use) == [parameter]]
    direct = [use for use in own if scope_of(use) is function and is_inevitable(use)]
    for use in (classify(q, each) for each in own):
        is_keyed = isinstance(use.at, ast.Subscript) and syntax.string_of(use.at.slice)
        if is_keyed or (use.how, use.name) == (How.MUTATE, "data"):  # `x.data = x.data.cuda()`
            return _MAY_BE_NO_TENSOR
    if any(goes_to_weights(q, use) for use in direct):
        return WEIGHTS
    is_shown = any(requires_tensor(q, use) for use in direct)
    if not (is_shown or _is_passed_tensors(q, function, parameter)):
        return _MAY_BE_NO_TENSOR
    is_filled = function.inputs[0] is parameter  # Any other input may be empty.
    for given in (call.args[0] for call in function.index.calls if call.args):
        if _is_made_from(q, given, parameter) and is_inevitable(given, is_loop_run=is_filled):
            if goes_to_weights(q, given):
                return WEIGHTS
    return Device(Place.REPLICA, parameter)


def _is_made_from(q: Questions, node: ast.AST, parameter: ast.arg, depth: int = 4) -> bool:
    """Whether a tensor is beside an input because it is computed from it."""
    source = _source(q, node)
    call, parts = q.library_call(source), list[ast.expr]()
    if isinstance(source, ast.BinOp) and not isinstance(source.op, ast.Mod):
        parts = syntax.operands(source)
    elif call and call.last in library.TAKES_A_LIST and call.operands:
        parts = syntax.elements(call.operands[0])
    is_part = depth and any(_is_made_from(q, part, parameter, depth - 1) for part in parts)
    # A scalar, such as one element of the input, may be on the host while the result is not.
    is_whole = not any(isinstance(n, ast.Subscript) for p in parts for n in variables.sources(p))
    return source is parameter or bool(is_part and is_whole and inputs.has_dimensions(q, parameter))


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
        elif (call := q.library_call(node)) and call.operands and call.tensors == 1:
            if call.lands is Lands.BESIDE and not call.is_move and call.rank is not Rank.REDUCED:
                node = call.operands[0]
    return node


def goes_to_weights(q: Questions, node: ast.AST) -> bool:
    call = syntax.call_taking(node)
    layers = _called(q, call) if call and call.args[:1] == [node] else ()
    return bool(layers) and all(v.is_member and _needs_weights_beside(q, v) for v in layers)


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
    call = q.library_call(classify(q, outer if is_listed else node).at)
    if not call:
        return False
    if call.name == "torch.einsum" and is_listed:
        return call.operands[1:] == [outer] and syntax.string_of(call.operands[0]) is not None
    if call.last in library.TAKES_A_LIST or is_listed:
        return is_listed and call.last in library.TAKES_A_LIST and call.is_first(outer)
    given = call.operands
    if call.index and given[call.index :][:1] == [node]:
        return True
    if call.name == "torch.einsum":
        return node in given[1:] and len(given) > 2
    if call.owner == "Tensor" and call.last not in library.ONLY_ON_TENSORS:
        return node in given[1 : call.tensors] and is_tensor(q, given[0])
    return node in given[: max(call.tensors, call.owner == "Tensor")]


def _is_passed_tensors(q: Questions, function: Function, parameter: ast.arg) -> bool:
    if not reach.is_entry(q, function):
        return all(_is_sure(q, each) for each in callers.arguments(q, parameter))
    is_declared = parameter.annotation and q.names.dotted(parameter.annotation) == "torch.Tensor"
    # A number often stands in for what is declared a tensor.
    is_declared = is_declared and inputs.has_dimensions(q, parameter)
    passed = inputs.passed_to_entry(q, function, parameter)
    is_seen = passed and all(_is_sure(q, given) for given in passed)
    is_batched = is_seen and any(
        inputs.needs_dimensions(q, use) for use in variables.uses(parameter)
    )
    is_taken = is_declared or is_batched or inputs.is_only_input(q, function, parameter)
    if function.default(parameter) or not is_taken:
        return False
    for given in passed:
        if not is_declared and reach.is_entry(q, scope_of(given)) and not _is_sure(q, given):
            return False
        if has(q.guess.values(given), Kind.CONSTANT, *CONTAINERS):
            return False
    return True


def shows_its_device(q: Questions, node: ast.AST) -> bool:
    """Whether what meets a tensor must be on its device, as it need not for one on the host."""
    device = device_of(q, node)
    indexes = [
        n.slice for n in variables.sources(node) if isinstance(n, ast.Subscript) and is_tensor(q, n)
    ]
    is_whole = all(any(isinstance(n, ast.Slice) for n in syntax.elements(i)) for i in indexes)
    is_batch = device.anchor and is_whole and inputs.has_dimensions(q, device.anchor)
    return bool(device == WEIGHTS or is_batch or inputs.needs_dimensions(q, node))


def name_beside(
    q: Questions, site: ast.AST, device: Device, near: Sequence[ast.AST] = ()
) -> str | None:
    """Code that at a site is sure to give a tensor on a device: an input, or a name in `near`."""
    function = function_of(site)
    if not function or isinstance(function.node, ast.Lambda) or device.place is not Place.REPLICA:
        return None
    if function.owner and placement.has_layers_apart(q, function.owner):
        return None
    parts = [node for each in near for node in syntax.walk(each)]
    names = [p.arg for p in function.inputs] + [n.id for n in parts if isinstance(n, ast.Name)]
    for name in dict.fromkeys(names):
        found = variables.visible(name, site)
        if found and None not in variables.reaching(name, site):
            if all(scope_of(each) is function and device_of(q, each) == device for each in found):
                return name
    for node in filter(own_name, parts):
        is_always_read = syntax.branches(node).items() <= syntax.branches(site).items()
        is_always_read = is_always_read and is_variable(q, node) and not function.index.returns[1:]
        if scope_of(node) is function and is_always_read and device_of(q, node) == device:
            return ast.unparse(node)
    return None


def simple_part(q: Questions, operand: ast.expr) -> str | None:
    """A name in an operand that gives a tensor on its device, and costs nothing to read again."""
    if not is_variable(q, operand):
        return name_beside(q, operand, device_of(q, operand), [operand])
    before = variables.definitions(operand) if syntax.is_store(operand) else []
    is_sure = all(is_tensor(q, node) for node in before or [operand]) or requires_tensor(q, operand)
    return ast.unparse(operand) if is_sure and not may_be_scalar(q, operand) else None


def is_variable(q: Questions, node: ast.AST) -> bool:
    """Whether reading an expression again costs nothing and gives the same, unlike a property."""
    cls = scope_of(node).owner if own_name(node) else None
    is_stored = cls and not any(
        c.method(syntax.last_name(node)) for c in q.classes.near_family(cls)
    )
    return isinstance(node, ast.Name) or bool(is_stored)


def may_be_scalar(q: Questions, operand: ast.expr) -> bool:
    """A scalar on the host meets a tensor on any device, so says nothing of where that is."""
    if device_of(q, operand).place is Place.REPLICA:
        return False
    made = [operand, *(value.node for value in q.values(operand))]
    origins = [variables.sole_value(node) for node in made if isinstance(node, ast.expr)]
    calls = [q.library_call(node) for origin in origins for node in syntax.walk(origin)]
    unplaced = [call for call in calls if call and not syntax.keyword(call.node, "device")]
    return any(call.is_fully_reduced or call.last in ("tensor", "as_tensor") for call in unplaced)
