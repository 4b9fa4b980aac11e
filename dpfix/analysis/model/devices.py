"""Where a tensor may be, and how many dimensions it may have. These answers are for detection."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from dpfix.analysis.model import callees, callers, library, reach
from dpfix.analysis.model.library import Lands, Rank, Signature
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.uses import classify
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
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
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import function_of, own_name, scope_of, self_class
from dpfix.analysis.solver import query

_MANY = 2


def is_on_replica(q: Questions, node: ast.AST) -> bool:
    return not {Place.REPLICA, Place.REMEMBERED}.isdisjoint(places(q, node))


@query("devices")
def places(q: Questions, node: ast.AST) -> Iterable[Place]:
    """The places of the tensors that an expression or binding evidently gives, or holds."""
    if isinstance(node, ast.arg):
        return _arriving(q, node)
    if syntax.is_store(node):
        statement = next(
            n
            for n in syntax.outward(node)
            if isinstance(n, ast.stmt | ast.comprehension | ast.NamedExpr)
        )
        source = (
            syntax.value_of(node)
            or getattr(statement, "value", None)
            or getattr(statement, "iter", None)
        )
        is_grown = syntax.is_augmented(node) and isinstance(node, ast.Name)
        return _together(
            q, [*filter(None, [source]), *(variables.definitions(node) if is_grown else [])]
        )  # type: ignore[arg-type]
    match node:
        case ast.Name():
            found = _any_of(q, variables.definitions(node))
            held = (
                [p for v in q.values(node) if v.kind in CONTAINERS for p in q.parts(v, Inside.ITEM)]
                if not found
                else []
            )
            return found or _any_of(
                q, [v.node for v in held if v.kind not in CONTAINERS and not v.is_argument]
            )
        case ast.Attribute():
            return _attribute(q, node)
        case ast.Call():
            return _returned(q, node)
        case ast.Subscript():
            is_gathered = has(q.values(node.value), *TENSORS) and is_on_replica(q, node.slice)
            return [Place.REPLICA] if is_gathered else places(q, node.value)
        case ast.Starred() | ast.NamedExpr():
            return places(q, node.value)
        case ast.Compare(ops=[ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]):
            return []
        case ast.BinOp() | ast.UnaryOp() | ast.Compare():
            return _together(q, [n for n in ast.iter_child_nodes(node) if isinstance(n, ast.expr)])
        case ast.List() | ast.Tuple():
            return _any_of(q, node.elts)
        case ast.IfExp() | ast.BoolOp():
            return _any_of(q, syntax.alternatives(node))
        case ast.ListComp() | ast.GeneratorExp():
            return places(q, node.elt)
    return []


def _any_of(q: Questions, nodes: Iterable[ast.AST]) -> list[Place]:
    return [place for node in nodes for place in places(q, node)]


def _together(q: Questions, operands: Iterable[ast.AST]) -> list[Place]:
    """An operation that works at all gives its result where the replica's operand is."""
    found = _any_of(q, operands)
    return [place for place in (Place.REPLICA, Place.REMEMBERED) if place in found][:1] or found


def _arriving(q: Questions, parameter: ast.arg) -> list[Place]:
    function = function_of(parameter)
    if not function or parameter is function.receiver or only(q.values(parameter), Kind.CONSTANT):
        return []
    if reach.is_entry(q, function) or reach.is_hook(q, function):
        is_packed = syntax.field_of(parameter) in ("vararg", "kwarg")
        return [Place.REPLICA] * (is_packed or _is_input(q, parameter))
    passed = callers.arguments(q, parameter)
    found = _any_of(q, [each for each in passed if each and reach.runs(q, each)])
    # Where the callers are out of sight, as behind a partial, the first argument is the input.
    is_first = None in passed and function.inputs[:1] == [parameter] and function.name != "__init__"
    return found or [Place.REPLICA] * (is_first and reach.runs(q, parameter))


def _is_input(q: Questions, parameter: ast.arg) -> bool:
    """An argument that is used as a tensor, or the first of a function where none is."""
    function = function_of(parameter)
    assert function
    if function.name not in q.entries or is_used_as_tensor(q, parameter):
        return True
    is_first = function.inputs[:1] == [parameter]
    return is_first and not any(is_used_as_tensor(q, other) for other in function.inputs)


def is_used_as_tensor(q: Questions, parameter: ast.arg) -> bool:
    if has(q.values(parameter), *TENSORS):
        return True
    return any(shows_a_tensor(q, use) for use in variables.uses(parameter))


def shows_a_tensor(q: Questions, node: ast.expr) -> bool:
    """Whether the operation around an expression suggests that it gives a tensor."""
    use = classify(q, node)
    if use.how is How.INSPECT or (
        use.how is How.ATTRIBUTE and use.name in library.TENSOR_PROPERTIES
    ):
        return isinstance(syntax.parent(node), ast.Attribute)
    if not isinstance(use.at, ast.Call):
        return use.name == "MatMult" or (
            use.how is How.INDEX and isinstance(use.at.slice, ast.Tuple)
        )  # type: ignore[attr-defined]
    if signature := callees.signature_of(q, use.at):
        given = callees.operands(use.at, signature)
        is_receiver = signature.name.startswith("Tensor.") and given[:1] == [node]
        return is_receiver or node in given[: signature.tensors] or signature.last == "einsum"
    return use.at.args[:1] == [node] and _runs_a_member(q, use.at, Kind.MODULE)


def _runs_a_member(q: Questions, call: ast.Call, *kinds: Kind) -> bool:
    return any(value.is_member and value.kind in kinds for value in q.values(call.func))


def _attribute(q: Questions, node: ast.Attribute) -> list[Place]:
    if library.TENSOR_PROPERTIES.get(node.attr) is Kind.TENSOR:
        return list(places(q, node.value))
    values = [value for value in q.values(node) if not value.is_none]
    if has(values, Kind.PARAMETER, Kind.BUFFER) and not has(values, Kind.TENSOR, Kind.UNKNOWN):
        return [Place.REPLICA]
    cls = self_class(node.value)
    if not cls:
        return [Place.FIXED] * only(values, Kind.TENSOR)
    found: list[Place] = []
    for access in q.accesses(Attribute(cls, node.attr), Search.NEAR):
        if access.value and access.how is How.ASSIGN:
            placed = places(q, access.value)
            is_own = reach.runs(q, access.node, Search.NEAR) and _may_be_seen(access.node, node)
            found += [p if is_own or p is Place.HOST else Place.FIXED for p in placed]
    return found or [Place.FIXED] * has(values, Kind.TENSOR)


def _may_be_seen(store: ast.AST, read: ast.Attribute) -> bool:
    """What the replica assigns only after a read does not help that read."""
    return scope_of(store) is not scope_of(read) or store in variables.reaching(
        f".{read.attr}", read
    )


def _returned(q: Questions, call: ast.Call) -> Iterable[Place]:
    given = syntax.arguments(call)
    if signature := callees.signature_of(q, call):
        return _from_library(q, call, signature)
    layers = [library.LAYERS.get(value.dotted) for value in q.values(call.func) if value.is_member]
    if any(layer and layer.weights is True for layer in layers):
        return [Place.REPLICA]
    functions = [
        c.function for c in callees.callees(q, call) if c and c.function.name not in q.entries
    ]
    if functions:
        made = _any_of(q, [result for function in functions for result in function.results])
        is_fed = self_class(syntax.root_of(call.func)) or Place.REPLICA in _any_of(q, given)
        return made if is_fed else [place for place in made if place is not Place.REPLICA]
    if _runs_a_member(q, call, Kind.MODULE, Kind.UNKNOWN):
        names = [n for each in given for n in variables.sources(each) if isinstance(n, ast.Name)]
        return _together(q, [*given, *names])
    # An unknown function of a tensor most likely gives one beside it.
    receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
    return _together(q, [*receiver, *call.args[:1]])


def _from_library(q: Questions, call: ast.Call, signature: Signature) -> Iterable[Place]:
    given = callees.operands(call, signature)
    if signature.gives in (Kind.CONSTANT, Kind.MODULE, Kind.OBJECT, Kind.FUNCTION):
        return []
    if signature.first is How.VISIT:
        return [Place.REPLICA] * (signature.parts in TENSORS)
    if device := syntax.keyword(call, "device"):
        return [_named_by(q, device)]
    if signature.lands is Lands.HOST:
        return [Place.HOST]
    if signature.lands is Lands.MOVED and (
        callees.is_move(q, call, signature) or not signature.name.startswith("Tensor.")
    ):
        is_bare = not call.args or not signature.name.startswith("Tensor.")
        current = Place.REPLICA if reach.runs(q, call, Search.NEAR) else Place.FIXED
        return [current if is_bare else _named_by(q, call.args[0])]
    is_first_only = signature.rest is not How.OPERAND and signature.rest is not How.ITERATE
    return _together(q, given[:1] if is_first_only else given)


def _named_by(q: Questions, device: ast.expr) -> Place:
    named = variables.sole_value(device)
    if syntax.string_of(named) == "cpu":
        return Place.HOST
    is_followed = (
        syntax.last_name(named) == "device"
        and not own_name(named)
        and bool(places(q, getattr(named, "value", named)))
    )
    own = Place.REPLICA if is_followed or places(q, named) else Place.REMEMBERED
    return own if reach.runs(q, device, Search.NEAR) else Place.FIXED


def is_host_scalar(q: Questions, node: ast.AST) -> bool:
    """A tensor without dimensions, left on the CPU, mixes with those of any device."""
    return ranks(q, node) == (0,) and not _is_placed(q, node)


def _is_placed(q: Questions, node: ast.AST) -> bool:
    made = [n for value in q.values(node) for n in variables.sources(value.node)]
    made += [
        n
        for each in made
        if own_name(each)
        for v in q.values(each)
        for n in variables.sources(v.node)
    ]
    calls = [(n, callees.signature_of(q, n)) for n in made if isinstance(n, ast.Call)]
    return any(
        (s and s.lands is not Lands.HOST and callees.is_move(q, n, s)) or syntax.keyword(n, "device")
        for n, s in calls
    )


@query("devices")
def ranks(q: Questions, node: ast.AST) -> Iterator[int]:
    """How many dimensions a value may have: 0, 1, or 2 for more or an unknown number."""
    for value in q.values(node):
        if not value.is_none:
            inner = _rank(q, value._replace(path=()))
            yield inner if inner == _MANY else max(inner - len(value.path), 0)


def _rank(q: Questions, value: Value) -> int:
    def most(nodes: Iterable[ast.AST]) -> int:
        tensors = [node for node in nodes if has(q.values(node), *TENSORS)]
        return max((rank for node in tensors for rank in ranks(q, node)), default=0)

    match value.node:
        case ast.BinOp() | ast.UnaryOp() | ast.Compare() if value.kind is Kind.TENSOR:
            return most(n for n in ast.iter_child_nodes(value.node) if isinstance(n, ast.expr))
        case ast.Subscript(value=whole, slice=index):
            is_element = not isinstance(index, ast.Slice | ast.Tuple) and not syntax.is_none(index)
            is_number = not has(q.values(index), *TENSORS, *CONTAINERS) and not is_on_replica(
                q, index
            )
            if most([whole]) == 1 and isinstance(index, ast.Slice):
                return 1
            return 0 if is_element and is_number and most([whole]) == 1 else _MANY
        case ast.Call() as call if signature := callees.signature_of(q, call):
            given = callees.operands(call, signature)
            if signature.last == "register_buffer":
                return most(given[2:3])
            if signature.rank is Rank.SAME or signature.last == "cat":
                parts = (
                    given[0].elts if given and isinstance(given[0], ast.List | ast.Tuple) else given
                )
                return (
                    most(parts)
                    if any(has(q.values(p), *TENSORS) for p in parts)
                    else _of_data(q, given)
                )
            if signature.rank is Rank.REDUCED:
                return (
                    0
                    if len(syntax.arguments(call)) + len(given) - len(call.args)
                    <= max(signature.tensors, 1)
                    else _MANY
                )
            if signature.rank is Rank.SIZED and given:
                size = variables.sole_value(given[0])
                sizes = size.elts if isinstance(size, ast.Tuple | ast.List) else given
                is_number = all(isinstance(n, ast.Constant) for n in sizes)
                return min(len(sizes), _MANY) if is_number else _MANY
            if signature.rank is Rank.VECTOR:
                return 1
            if signature.last.lower().endswith("tensor") and signature.lands is Lands.HOST:
                return (
                    max(_of_data(q, given), int(signature.last != "tensor"))
                    if len(given) == 1
                    else _MANY
                )
    return _MANY if value.kind is not Kind.CONSTANT else 0


def _of_data(q: Questions, given: list[ast.expr]) -> int:
    """The dimensions of `torch.tensor(data)`. It is a number unless something shows otherwise."""
    found = [0]
    for value in (g for each in given[:1] for v in q.values(each) for g in q.given(v)):
        if value.kind in CONTAINERS:
            is_flat = not has(q.parts(value, Inside.ITEM), *CONTAINERS, *TENSORS)
            found.append(1 if is_flat else _MANY)
        elif value.kind in TENSORS or _is_array(q, value):
            found.append(_MANY)
    return max(found)


def _is_array(q: Questions, value: Value) -> bool:
    calls = [node for node in variables.sources(value.node) if isinstance(node, ast.Call)]
    return any(library.makes_array(q.names.dotted(call.func)) for call in calls)
