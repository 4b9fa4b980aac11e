"""What a model's `forward` returns."""

import ast
from collections.abc import Iterable, Iterator

from dpfix.analysis.model import callees, contents, library
from dpfix.analysis.model.library import Rank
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
)
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class
from dpfix.analysis.solver import query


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
        elif isinstance(value.node, ast.Dict):
            stores = [use.at for use in contents.changes(q, value)]
            keys = [*value.node.keys, *(getattr(store, "slice", None) for store in stores)]
            steps = list(dict.fromkeys(syntax.string_of(key) or value.held for key in keys))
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


def deep_values(q: Questions, node: ast.AST) -> Iterator[Value]:
    """Like `values`, with what a child returns in the place of its call."""
    return (each for value in q.values(node) for each in returned_by(q, value))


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
        for each in deep_values(q, source):
            yield from paddings(q, each)


def _keeps_rows(index: ast.expr) -> bool:
    """`out[order]` and `out[:, :, :width]` have every step, and `out[:, -1]` has not."""
    return isinstance(index, ast.Name) or all(
        isinstance(n, ast.Slice) for n in syntax.elements(index)
    )


def _keeps_length(layer: Value) -> bool:
    return layer.dotted.removeprefix("torch.nn.") in library.KEEPS_LENGTH
