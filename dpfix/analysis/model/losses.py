"""How a loss was reduced to one number, and so how the replicas' numbers are to be joined."""

import ast
from collections.abc import Iterable, Iterator
from enum import Enum

from dpfix.analysis.model import library
from dpfix.analysis.model.library import Made, Rank
from dpfix.analysis.model.outputs import deep_values
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.uses import classify
from dpfix.analysis.model.vocabulary import TENSORS, How, Kind, Value, has, only
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import function_of, in_init
from dpfix.analysis.solver import query

_SIZES = ("size", "shape", "len", "numel", "nelement")
_SCALES = ("mul", "mul_", "div", "div_", "true_divide")


class Reduction(Enum):
    MEAN = "mean"
    SUM = "sum"
    OTHER = "other"
    """To one number, in a way that neither a mean nor a sum of the replicas' numbers repeats."""
    NONE = "none"
    """It may have dimensions."""


def reductions_of(q: Questions, node: ast.AST) -> set[Reduction]:
    values = deep_values(q, node)
    return {r for value in values if value.kind is not Kind.CONSTANT for r in reductions(q, value)}


@query("outputs")
def reductions(q: Questions, value: Value) -> Iterable[Reduction]:
    found = set(_as_made(q, value))
    uses = q.follow(value.node, value.path, value.via) if found - {Reduction.NONE} else ()
    is_changed = any(use.how is How.MUTATE and isinstance(use.at, ast.Call) for use in uses)
    return [Reduction.OTHER] if is_changed else found


def _as_made(q: Questions, value: Value) -> Iterable[Reduction]:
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
            if call.is_fully_reduced:
                return [_of_elements(q, call)]
            if call.made in (Made.VIEW, Made.COPY) and call.rank is Rank.SAME:
                return reductions_of(q, call.operands[0])
        case ast.Call() if layers := q.origins(node.func):
            if all(library.is_loss(each.dotted) and each.kind is Kind.MODULE for each in layers):
                return [_chosen(q, each.node, places=1) for each in layers]
    return [Reduction.NONE]


def _of_elements(q: Questions, call: library.Call) -> Reduction:
    """`t.sum()` and its like. The elements must not depend on how many samples a replica has."""
    nodes = [node for node in _ingredients(q, call.node) if node is not call.node]
    if not any(variables.is_parameter(node) and not in_init(node) for node in nodes):
        # Each replica gives the same, as for a penalty on weights. A count would have no mean.
        is_count = any(isinstance(node, ast.Compare) for node in nodes)
        has_weights = any(has(q.values(node), Kind.PARAMETER) for node in nodes)
        return Reduction.MEAN if has_weights and not is_count else Reduction.OTHER
    for node in nodes:
        inner = q.library_call(node)
        if inner and inner.rank is Rank.REDUCED and inner.tensors < 2 and _is_over_samples(inner):
            if inner.last != call.last or inner.is_fully_reduced:
                return Reduction.OTHER
        is_scaled = isinstance(node, ast.BinOp | ast.AugAssign) or (inner and inner.last in _SCALES)
        factors = syntax.operands(node) if is_scaled and not _counts_samples(q, node) else []
        if any(_counts_samples(q, factor) for factor in factors):
            return Reduction.OTHER
    return next((each for each in Reduction if each.value == call.last), Reduction.OTHER)


def _ingredients(q: Questions, node: ast.AST) -> list[ast.AST]:
    """What something is computed from, also through attributes and the project's functions."""
    found = variables.sources(node)
    seen = set(found)
    for each in found:
        made: list[ast.AST] = [
            value.node for value in q.values(each) if isinstance(value.node, ast.expr)
        ]
        uses = (classify(q, read) for b in variables.definitions(each) for read in _reads(b))
        made += [syntax.statement_of(use.at) for use in uses if use.how is How.MUTATE]
        for source in (source for source in made if source not in seen):
            found += (new := [part for part in variables.sources(source) if part not in seen])
            seen.update(new)
    return found


def _reads(binding: ast.AST) -> list[ast.Name]:
    """Only those of a local variable, which is where `xs.append(h)` and `out[i] = h` fill one."""
    return variables.uses(binding) if isinstance(binding, ast.Name) and function_of(binding) else []


def _is_over_samples(call: library.Call) -> bool:
    dims = call.operands[1:2] or [k.value for k in call.node.keywords if k.arg in ("dim", "axis")]
    return not dims or any(map(_may_be_first, syntax.elements(dims[0])))


def _may_be_first(dim: ast.expr) -> bool:
    match dim:
        case ast.UnaryOp(_, inner) | ast.Call(ast.Name("list" | "tuple"), [inner]):
            return _may_be_first(inner)
        case ast.Call(ast.Name("range"), [start, _]):
            return _may_be_first(start)
    return not syntax.constant_of(dim)


def _counts_samples(q: Questions, node: ast.AST) -> bool:
    return True in _counts(q, node) and False not in _counts(q, node)


@query("counts")
def _counts(q: Questions, node: ast.AST) -> Iterator[bool]:
    """True for a number that comes from `x.size(0)` or its like, and False for a tensor."""
    for value in q.origins(node):
        made, name = value.node, syntax.last_name(value.node)
        if name in _SIZES:
            index = getattr(syntax.parent(made), "slice", None)
            dim = index or (syntax.argument(made, 0, "dim") if name == "size" else None)
            is_later = any(
                isinstance(step, int) and step for step in value.path
            )  # `_, c = x.shape`
            yield from [] if is_later or (dim and not _may_be_first(dim)) else [True]
        elif isinstance(made, ast.BinOp):
            yield from (*_counts(q, made.left), *_counts(q, made.right))
        elif isinstance(made, ast.Call) and value.kind is Kind.CONSTANT:  # `float(n)`
            yield from (each for given in made.args for each in _counts(q, given) if each)
        elif value.kind in TENSORS or isinstance(made, ast.Call):
            yield False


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
    return is_plain and not (
        is_computed or any(map(variables.is_parameter, variables.sources(node)))
    )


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
