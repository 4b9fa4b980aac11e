"""How many dimensions a tensor may have. These answers are for detection."""

import ast
from collections.abc import Iterable, Iterator

from dpfix.analysis.model import devices, library
from dpfix.analysis.model.library import Lands, Rank
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import CONTAINERS, TENSORS, Inside, Kind, Value, has
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import own_name
from dpfix.analysis.solver import query

_MANY = 2


def is_host_scalar(q: Questions, node: ast.AST) -> bool:
    """A tensor without dimensions, left on the CPU, mixes with those of any device."""
    return ranks(q, node) == (0,) and not _is_placed(q, node)


def _is_placed(q: Questions, node: ast.AST) -> bool:
    def made_from(each: ast.AST) -> list[ast.AST]:
        return [source for value in q.values(each) for source in variables.sources(value.node)]

    made = made_from(node)
    seen = set(made)
    for each in made:  # It grows, by what the attributes in it are made from.
        made += (
            [source for source in made_from(each) if source not in seen] if own_name(each) else []
        )
        seen.update(made)
    calls = filter(None, map(q.library_call, made))
    is_moved = any(call.is_move and call.lands is not Lands.HOST for call in calls)
    return is_moved or any(syntax.keyword(each, "device") for each in made)


@query("devices")
def ranks(q: Questions, node: ast.AST) -> Iterator[int]:
    """0, 1, or 2 for more or an unknown number."""
    for value in q.values(node):
        if not value.is_none:
            whole = _rank(q, value)
            yield whole if whole == _MANY else max(whole - len(value.path), 0)


def _most(q: Questions, nodes: Iterable[ast.AST]) -> int:
    tensors = [node for node in nodes if has(q.values(node), *TENSORS)]
    return max((rank for node in tensors for rank in ranks(q, node)), default=0)


def _rank(q: Questions, value: Value) -> int:
    match value.node:
        case ast.BinOp() | ast.UnaryOp() | ast.Compare() if value.kind is Kind.TENSOR:
            return _most(q, syntax.operands(value.node))
        case ast.Subscript(value=whole, slice=index):
            if _most(q, [whole]) != 1 or isinstance(index, ast.Tuple) or syntax.is_none(index):
                return _MANY
            if isinstance(index, ast.Slice):
                return 1
            picks_many = has(q.values(index), *TENSORS, *CONTAINERS)
            return _MANY if picks_many or devices.is_on_replica(q, index) else 0
        case ast.Call() if call := q.library_call(value.node):
            if (rank := _of_call(q, call)) is not None:
                return rank
    return 0 if value.kind is Kind.CONSTANT else _MANY


def _of_call(q: Questions, call: library.Call) -> int | None:
    given = call.operands
    if call.rank is Rank.VECTOR or not given:
        return 1 if call.rank is Rank.VECTOR else None
    if call.last == "register_buffer":
        return _most(q, given[2:3])
    if call.rank is Rank.SAME or call.last == "cat":
        parts = [*syntax.elements(given[0]), *given[1:]]
        has_tensor = any(has(q.values(part), *TENSORS) for part in parts)
        if has_tensor:
            return _most(q, parts)
        return _MANY if call.owner == "Tensor" else _of_data(q, given[0])
    is_single = isinstance(given[0], ast.Call) and [*map(syntax.constant_of, given[0].args)] == [1]
    if call.is_fully_reduced or (call.last == "squeeze" and is_single and _most(q, given[:1]) == 1):
        return 0
    if call.rank is Rank.SIZED:
        size = variables.sole_value(given[0])
        sizes = size.elts if isinstance(size, ast.Tuple | ast.List) else given
        return min(len(sizes), _MANY) if all(isinstance(n, ast.Constant) for n in sizes) else _MANY
    if call.last.lower().endswith("tensor") and call.lands is Lands.HOST and len(given) == 1:
        return max(_of_data(q, given[0]), int(call.last != "tensor"))  # `Tensor(3)` has three.
    return None


def _of_data(q: Questions, data: ast.expr) -> int:
    """The dimensions of `torch.tensor(data)`. It is a number unless something shows otherwise."""
    found = [0]
    for test in syntax.conditions(data, "body"):
        match test:
            case ast.Call(ast.Name("isinstance"), [tested, ast.Name("int" | "float")]):
                if syntax.same(tested, data):
                    return 0
    for value in q.origins(data):
        calls = [node for node in variables.sources(value.node) if isinstance(node, ast.Call)]
        if value.kind in CONTAINERS:
            found.append(_MANY if has(q.parts(value, Inside.ITEM), *CONTAINERS, *TENSORS) else 1)
        elif value.kind in TENSORS or any(
            library.makes_array(q.names.dotted(c.func)) for c in calls
        ):
            found.append(_MANY)
    return max(found)
