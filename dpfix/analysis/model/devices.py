"""Where a tensor may be. These answers are for detection."""

import ast
from collections.abc import Iterable

from dpfix.analysis.model import callees, callers, guesses, library, reach
from dpfix.analysis.model.library import Lands
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.uses import classify
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    ON_REPLICA,
    TENSORS,
    Attribute,
    How,
    Inside,
    Kind,
    Place,
    Search,
    Value,
    has,
    only,
)
from dpfix.analysis.model.weights import Weights, weights_of
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import (
    Class,
    Function,
    function_of,
    in_init,
    in_same_scope,
    own_name,
    self_class,
)
from dpfix.analysis.solver import query


def is_on_replica(q: Questions, node: ast.AST) -> bool:
    return any(place in ON_REPLICA for place in places(q, node))


@query("devices")
def places(q: Questions, node: ast.AST) -> Iterable[Place]:
    """The places of the tensors that an expression or binding evidently gives, or holds."""
    if isinstance(node, ast.Name | ast.Attribute | ast.arg) and _is_a_number(q, node):
        return []
    if syntax.is_store(node):
        before = variables.definitions(node) if syntax.is_augmented(node) else []
        if syntax.is_augmented(node) and isinstance(node, ast.Attribute | ast.Subscript):
            before = [] if own_name(node) else [node.value]
        return _together(q, filter(None, [variables.origin(node), *before]))
    match node:
        case ast.arg():
            return [] if only(q.values(node), Kind.CONSTANT) else _arriving(q, node)
        case ast.Name():
            return _any_of(q, variables.definitions(node)) or _any_of(q, _elements(q, node))
        case ast.Attribute():
            return _attribute(q, node)
        case ast.Call():
            call = q.library_call(node)
            return _from_library(q, call) if call else _returned(q, node)
        case ast.Subscript() if _is_registered(q, node):
            return [Place.REPLICA]
        case ast.Subscript():
            is_gathered = has(q.values(node.value), *TENSORS) and is_on_replica(q, node.slice)
            return [Place.REPLICA] if is_gathered else places(q, node.value)
        case ast.Starred() | ast.NamedExpr():
            return places(q, node.value)
        case ast.BinOp() | ast.UnaryOp() | ast.Compare() if not syntax.is_identity_test(node):
            return _together(q, syntax.operands(node))
        case ast.List() | ast.Tuple():
            return _any_of(q, node.elts)
        case ast.IfExp() | ast.BoolOp():
            return _any_of(q, syntax.alternatives(node))
        case ast.ListComp() | ast.GeneratorExp():
            return places(q, node.elt)
    return []


def _is_registered(q: Questions, node: ast.Subscript) -> bool:
    """An element of a `ParameterList` or a `ParameterDict`."""
    return only(q.values(node.value), Kind.MODULE) and only(q.values(node), Kind.PARAMETER)


def _is_a_number(q: Questions, target: ast.AST) -> bool:
    """What is unpacked or passed in beside tensors, but is made as a number or used as a size."""
    is_unpacked = syntax.is_store(target) and isinstance(syntax.parent(target), ast.Tuple)
    if not (is_unpacked or isinstance(target, ast.arg)):
        return False
    values = [value for value in q.values(target) if not value.is_none]
    uses = [] if isinstance(target, ast.Attribute) else variables.uses(target)
    calls = filter(None, map(syntax.call_taking, uses))
    is_size = any(syntax.last_name(call) in library.TAKE_SIZES for call in calls)
    return (is_size or has(values, Kind.CONSTANT)) and not has(values, *TENSORS)


def _elements(q: Questions, node: ast.Name) -> list[ast.AST]:
    """Where the things are made that get added to a list."""
    held = [p for v in q.values(node) if v.kind in CONTAINERS for p in q.parts(v, Inside.ITEM)]
    return [value.node for value in held if value.kind not in CONTAINERS and not value.is_argument]


def _any_of(q: Questions, nodes: Iterable[ast.AST]) -> list[Place]:
    return [place for node in nodes for place in places(q, node)]


def _together(q: Questions, operands: Iterable[ast.AST]) -> list[Place]:
    """An operation that works at all gives its result where the replica's operand is."""
    found = _any_of(q, operands)
    return next(([place] for place in ON_REPLICA if place in found), found)


def _arriving(q: Questions, parameter: ast.arg) -> list[Place]:
    function = function_of(parameter)
    if not function or parameter is function.receiver:
        return []
    if reach.is_entry(q, function) or reach.is_hook(q, function):
        return [Place.REPLICA] if _is_input(q, function, parameter) else []
    passed = callers.arguments(q, parameter)
    if found := _any_of(q, [each for each in passed if each and reach.runs(q, each)]):
        return found
    is_outside = in_init(parameter) or not (function.is_method or reach.runs(q, parameter))
    if is_outside and (None not in passed or in_init(parameter)):
        return _any_of(q, filter(None, passed))
    # Where the callers are out of sight, as behind a partial, the first argument is the input.
    is_first = None in passed and function.inputs[:1] == [parameter] and not in_init(parameter)
    return [Place.REPLICA] if is_first and reach.runs(q, parameter) else []


def _is_input(q: Questions, function: Function, parameter: ast.arg) -> bool:
    """An argument that is used as a tensor, or the first of a function where none is."""
    if syntax.is_packed(parameter) or function.name not in q.entries or _is_tensor(q, parameter):
        return True
    is_first = function.inputs[:1] == [parameter]
    return is_first and not any(_is_tensor(q, other) for other in function.inputs)


def _is_tensor(q: Questions, parameter: ast.arg) -> bool:
    uses = variables.uses(parameter)
    return has(q.values(parameter), *TENSORS) or any(shows_a_tensor(q, use) for use in uses)


def shows_a_tensor(q: Questions, node: ast.AST) -> bool:
    """Whether the operation around an expression suggests that it gives a tensor."""
    use = classify(q, node)
    if use.how is How.INSPECT or (
        use.how is How.ATTRIBUTE and use.name in library.TENSOR_PROPERTIES
    ):
        return syntax.attribute_on(node) is not None
    if call := q.library_call(use.at):
        is_receiver = call.owner == "Tensor" and call.is_first(node)
        return is_receiver or node in call.operands[: call.tensors] or call.last == "einsum"
    if isinstance(use.at, ast.Subscript):
        return use.how is How.INDEX and isinstance(use.at.slice, ast.Tuple)
    is_fed = syntax.argument(use.at, 0) is node and _runs_a_member(q, use.at, Kind.MODULE)
    return is_fed or use.name == "MatMult"


def _runs_a_member(q: Questions, call: ast.AST, *kinds: Kind) -> bool:
    return any(value.is_member and value.kind in kinds for value in q.called(call))


def _attribute(q: Questions, node: ast.Attribute) -> list[Place]:
    if library.TENSOR_PROPERTIES.get(node.attr) is Kind.TENSOR:
        return list(places(q, node.value))
    values = [value for value in q.values(node) if not value.is_none]
    if has(values, Kind.PARAMETER, Kind.BUFFER) and not has(values, Kind.TENSOR, Kind.UNKNOWN):
        return [Place.REPLICA]
    cls = self_class(node.value)
    if not cls:
        return [Place.FIXED] if only(values, Kind.TENSOR) else []
    found: list[Place] = []
    for access in q.writes(Attribute(cls, node.attr), Search.NEAR):
        if access.value and access.how is How.ASSIGN:
            # What the replica assigns only after a read does not help that read.
            store = access.node
            is_seen = not in_same_scope(store, node) or store in variables.stores_seen_by(node)
            is_own = is_seen and reach.runs(q, store, Search.NEAR) and not is_stale_cache(q, store)
            found += [
                p if is_own or p is Place.HOST else Place.FIXED for p in places(q, access.value)
            ]
    # If the class only ever assigns `None`, it is code elsewhere that puts a tensor there.
    is_tensor = has(values, Kind.TENSOR) or not values
    return found or ([Place.FIXED] if is_tensor or _is_used_as_tensor(q, cls, node, values) else [])


def _is_used_as_tensor(q: Questions, cls: Class, node: ast.Attribute, values: list[Value]) -> bool:
    """Something from outside, on which the class calls a method that only tensors have."""
    if not any(value.kind is Kind.UNKNOWN and value.is_argument for value in values):
        return False
    members = map(syntax.attribute_on, q.reads(Attribute(cls, node.attr), Search.NEAR))
    called = {member.attr for member in members if member and syntax.call_of(member)}
    if sum(f"Tensor.{name}" in library.SIGNATURES for name in called) * 2 < len(called):
        return False  # A model, one of whose children is named like a method: `base.relu(x)`.
    return not called.isdisjoint(library.ONLY_ON_TENSORS - {"size", "dim"} | {"view"})


def is_stale_cache(q: Questions, store: ast.AST) -> bool:
    """Whether the constructor runs a store, which a replica then skips whatever its device."""
    function = function_of(store)
    if not function or not function.owner or in_init(store):
        return False
    init = q.classes.method(function.owner, "__init__")
    if not (init and any(map(own_name, init.index.attributes[function.name]))):
        return False
    exits = [each for each in function.index.returns if syntax.is_before(each, store)]
    tests = [test for site in [store, *exits] for test in syntax.conditions(site)]
    names = {syntax.last_name(node) for test in tests for node in variables.sources(test)}
    stored = {
        name
        for name, nodes in function.index.attributes.items()
        if any(map(syntax.is_store, nodes))
    }
    moves = (call for call in function.index.calls if own_name(syntax.receiver_of(call) or call))
    is_moved = any(syntax.last_name(call) in ("to", "cuda", "type_as") for call in moves)
    return bool(names & stored) and not is_moved and not any(map(guesses.names_gpu, names))


def _returned(q: Questions, call: ast.Call) -> Iterable[Place]:
    given = syntax.arguments(call)
    layers = [library.LAYERS.get(value.dotted) for value in q.called(call) if value.is_member]
    if any(layer and layer.has_weights for layer in layers):
        return [Place.REPLICA]
    functions = [callee.function for callee in callees.callees(q, call) if callee]
    if helpers := [function for function in functions if function.name not in q.entries]:
        made = _any_of(q, [result for helper in helpers for result in helper.results])
        is_fed = self_class(syntax.root_of(call.func)) or Place.REPLICA in _any_of(q, given)
        return made if is_fed else [place for place in made if place is not Place.REPLICA]
    if _runs_a_member(q, call, Kind.MODULE, Kind.UNKNOWN):
        names = [n for each in given for n in variables.sources(each) if isinstance(n, ast.Name)]
        found = _together(q, [*given, *names])
        # What a child computes is beside its weights, even if it fails on what it is given.
        has_weights = (weights_of(q, child) is Weights.SAVED for child in q.called(call))
        return [Place.REPLICA] if Place.FIXED in found and any(has_weights) else found
    # An unknown function of a tensor most likely gives one beside it.
    found = _together(q, filter(None, [syntax.receiver_of(call), *call.args[:1]]))
    return _together(q, call.args) or found if found == [Place.FIXED] else found


def _from_library(q: Questions, call: library.Call) -> Iterable[Place]:
    if call.gives in (Kind.CONSTANT, Kind.MODULE, Kind.OBJECT, Kind.FUNCTION):
        return []
    if call.first is How.VISIT:
        return [Place.REPLICA] if call.parts in TENSORS else []
    if device := syntax.keyword(call.node, "device"):
        return [_named_by(q, device)]
    if call.last in ("tensor", "as_tensor") and call.operands:
        data = call.operands[0]  # A tensor keeps its device.
        is_plain = only(q.values(data), Kind.CONSTANT, Kind.LIST, Kind.TUPLE)
        return (
            [Place.HOST] if is_plain else places(q, data) or [Place.HOST][: call.last == "tensor"]
        )
    if call.lands is Lands.HOST:
        return [Place.HOST]
    if call.is_move and call.node.args:
        return [_named_by(q, call.node.args[0])]
    if call.is_move or call.owner == "torch.cuda":  # It goes to the current device.
        return [Place.REPLICA if reach.runs(q, call.node, Search.NEAR) else Place.FIXED]
    is_combined = call.rest in (How.OPERAND, How.ITERATE)
    return _together(q, call.operands if is_combined else call.operands[:1])


def _named_by(q: Questions, device: ast.expr) -> Place:
    named = variables.sole_value(device)
    if syntax.string_of(named) == "cpu":
        return Place.HOST
    if not reach.runs(q, device, Search.NEAR):
        return Place.FIXED
    is_looked_up = syntax.last_name(named) == "device" and not own_name(named)
    tensor = getattr(named, "value", named) if is_looked_up else named
    return Place.REPLICA if places(q, tensor) else Place.REMEMBERED
