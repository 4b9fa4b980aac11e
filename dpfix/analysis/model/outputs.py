"""What a model's `forward` returns, and how a loss among that was reduced."""

import ast
from collections.abc import Iterable, Iterator
from enum import Enum

from dpfix.analysis.model import callees, library
from dpfix.analysis.model.library import Made, Rank
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.results import descend
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    DEEPEST_PATH,
    Inside,
    Kind,
    Path,
    Step,
    Value,
    only,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class
from dpfix.analysis.solver import query


class Reduction(Enum):
    MEAN = "mean"
    SUM = "sum"
    OTHER = "other"
    """To one number, in a way that neither a mean nor a sum of the replicas' numbers repeats."""
    NONE = "none"
    """It may have dimensions."""


@query("outputs")
def outputs(q: Questions, cls: Class) -> Iterator[tuple[ast.expr, Value, Path]]:
    """Each expression that `forward` returns, with each thing in it and the way there."""
    forward = q.classes.method(cls, "forward")
    for result in forward.results if forward else ():
        yield from ((result, *leaf) for leaf in _leaves(q, q.values(result), ()))


def _leaves(q: Questions, values: Iterable[Value], path: Path) -> Iterator[tuple[Value, Path]]:
    for value in (each for given in values for each in returned_by(q, given)):
        if value.kind not in CONTAINERS or len(path) == DEEPEST_PATH:
            yield value, path
            continue
        steps: list[Step] = [value.held]
        if isinstance(value.node, ast.Tuple) and not syntax.has_star(value.node.elts):
            steps = list(range(len(value.node.elts)))
        elif isinstance(value.node, ast.Dict) and value.node.keys:
            steps = [syntax.string_of(key) or value.held for key in value.node.keys]
        for step in steps:
            yield from _leaves(q, q.parts(value, step), (*path, step))


@query("outputs")
def returned_by(q: Questions, value: Value) -> Iterator[Value]:
    """The value, or if it is what a child of the project returns, what that is."""
    call = value.node if value.kind is Kind.UNKNOWN and isinstance(value.node, ast.Call) else None
    called = q.origins(call.func) if call else []
    found = [callees.callee_of(q, each) for each in called if each.kind is Kind.MODULE]
    results = [result for callee in found if callee for result in callee.function.results]
    for result in results:
        for each in descend(q, q.values(result), value.path):
            yield from returned_by(q, each)
    if not results or None in found:
        yield value


def _returned(q: Questions, node: ast.AST) -> Iterator[Value]:
    return (each for value in q.values(node) for each in returned_by(q, value))


def reductions_of(q: Questions, node: ast.AST) -> set[Reduction]:
    values = _returned(q, node)
    return {r for value in values if value.kind is not Kind.CONSTANT for r in reductions(q, value)}


@query("outputs")
def reductions(q: Questions, value: Value) -> Iterable[Reduction]:
    node = value.node
    if value.path:
        return [Reduction.NONE]
    match node:
        case ast.UnaryOp():
            return reductions_of(q, node.operand)
        case ast.BinOp(left, op, right) | ast.AugAssign(left, op, right):
            return _combined(q, left, op, right)
        case ast.Call() if call := q.library_call(node):
            if call.rank is Rank.REDUCED and call.tensors == 2:
                return [_chosen(q, node, places=2)]
            if call.is_fully_reduced and not _has_input(node):
                return [Reduction.MEAN]  # Each replica gives the same, as for a penalty on weights.
            if call.is_fully_reduced:
                return [next((r for r in Reduction if r.value == call.last), Reduction.OTHER)]
            if call.made in (Made.VIEW, Made.COPY) and call.rank is Rank.SAME:
                return reductions_of(q, call.operands[0])
        case ast.Call() if layers := q.origins(node.func):
            if all(library.is_loss(each.dotted) and each.kind is Kind.MODULE for each in layers):
                return [_chosen(q, each.node, places=1) for each in layers]
    return [Reduction.NONE]


def _combined(q: Questions, left: ast.expr, op: ast.operator, right: ast.expr) -> set[Reduction]:
    """A factor that the source does not show to be a tensor is taken for a setting."""
    bindings = variables.definitions(left) if syntax.is_augmented(left) else [left]
    first = {each for binding in bindings for each in reductions_of(q, binding)}
    second = reductions_of(q, right)
    if isinstance(op, ast.Add | ast.Sub):
        is_shifted = any(is_setting(q, n) and not _is_zero(q, n) for n in (left, right))
        return first | second | ({Reduction.MEAN} if is_shifted and first | second else set())
    if isinstance(op, ast.Mult) and (is_setting(q, left) or is_setting(q, right)):
        return second if is_setting(q, left) else first
    if Reduction.NONE in first or not (is_setting(q, right) or Reduction.NONE not in second):
        return {Reduction.NONE}
    # A sum that is divided may have become a mean over the replica's share.
    is_scaled = isinstance(op, ast.Div) and isinstance(right, ast.Constant)
    return first if is_scaled else {Reduction.OTHER for _ in first | second}


def is_setting(q: Questions, node: ast.expr) -> bool:
    """Whether an expression gives a number that is the same for any batch, as far as shows."""
    values = q.values(node)
    is_plain = only(values, Kind.CONSTANT, Kind.UNKNOWN)
    made = (each for value in values for each in variables.sources(value.node))
    is_computed = any(isinstance(each, ast.Call | ast.Subscript) for each in made)
    return is_plain and not is_computed and not _has_input(node)


def _has_input(node: ast.AST) -> bool:
    """Whether something is computed from its function's arguments."""
    return any(map(variables.is_parameter, variables.sources(node)))


def _is_zero(q: Questions, node: ast.expr) -> bool:
    return syntax.is_augmented(node) or q.truths(node, True) == {False}


def _chosen(q: Questions, call: ast.AST, places: int) -> Reduction:
    """What the options of one of torch's losses say. `places` arguments come before those."""
    if not isinstance(call, ast.Call) or syntax.is_spread(call) or call.args[places + 1 :]:
        return Reduction.NONE
    if q.truths(syntax.keyword(call, "reduce"), True) != {True}:
        return Reduction.NONE
    if q.truths(syntax.keyword(call, "size_average"), True) == {False}:
        return Reduction.SUM
    given = syntax.keyword(call, "reduction")
    words = {syntax.string_of(value.node) for value in q.origins(given)} if given else {"mean"}
    if words <= {"mean", "batchmean", "elementwise_mean"}:
        return Reduction.MEAN
    return Reduction.SUM if words == {"sum"} else Reduction.NONE


@query("outputs")
def paddings(q: Questions, value: Value) -> Iterator[ast.Call]:
    """The calls that pad to the longest row, and whose length a value still has."""
    node, sources = value.node, list[ast.expr]()
    call = q.library_call(node)
    if isinstance(node, ast.Call) and q.names.dotted(node.func) in library.PADDINGS:
        is_padded = value.path in ((), (0,), (Inside.ITEM,)) and not syntax.argument(
            node, 3, "total_length"
        )
        yield from [node] * is_padded
    elif isinstance(node, ast.BinOp) and not isinstance(node.op, ast.MatMult):
        sources = [node.left, node.right]
    elif isinstance(node, ast.Subscript):
        sources = [node.value] * _keeps_rows(node.slice)
    elif call and (call.rank is Rank.SAME or call.last in library.KEEPS_LENGTH):
        sources = [each for given in call.operands[:1] for each in syntax.elements(given)]
    elif isinstance(node, ast.Call) and any(map(_keeps_length, q.origins(node.func))):
        sources = node.args[:1]
    for source in sources:
        for each in _returned(q, source):
            yield from paddings(q, each)


def _keeps_rows(index: ast.expr) -> bool:
    """`out[order]` and `out[:, :, :width]` have every step, and `out[:, -1]` has not."""
    return isinstance(index, ast.Name) or all(
        isinstance(n, ast.Slice) for n in syntax.elements(index)
    )


def _keeps_length(layer: Value) -> bool:
    return layer.dotted.removeprefix("torch.nn.") in library.KEEPS_LENGTH
