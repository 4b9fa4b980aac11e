"""What the inputs of a model are sure to be, from how it uses them and what its callers pass."""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import callers, guesses, ranks, reach
from dpfix.analysis.model.library import Rank
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.uses import classify
from dpfix.analysis.model.vocabulary import How, Search
from dpfix.analysis.project import search, syntax, variables
from dpfix.analysis.project.scopes import Function, function_of, own_name, scope_of
from dpfix.analysis.project.variables import is_inevitable
from dpfix.analysis.solver import query

_SUITS_A_CONTAINER = {How.INDEX, How.ITERATE, How.TRUTH, How.TYPE_TEST, How.CONTAINS, How.NUMBER}
_SUITS_AN_OBJECT = {How.ATTRIBUTE, How.METHOD}
_NEEDS_DIMENSIONS = ("MatMult", "len", "permute", "transpose", "softmax", "chunk", "split")


def is_only_input(q: Questions, entry: Function, parameter: ast.arg) -> bool:
    """DataParallel splits tensors, so this is taken for one unless something speaks against it."""
    uses = {classify(q, use).how for use in variables.uses(parameter)}
    is_other = uses & (_SUITS_A_CONTAINER | _SUITS_AN_OBJECT) or guesses.may_be_a_number(
        parameter.arg
    )
    return entry.inputs == [parameter] and not is_other


@query("inputs")
def passed_to_entry(q: Questions, entry: Function, parameter: ast.arg) -> Iterator[ast.expr]:
    """What the project passes to a class's instances, and near it to whatever may be one."""
    assert entry.owner
    calls: list[ast.AST] = []
    for member in [entry.owner, *q.classes.subclasses(entry.owner)]:
        mentions = callers.class_mentions(q, member, Search.PROJECT)
        for made in filter(None, map(syntax.call_of, mentions)):
            uses = list(q.follow(made))
            calls += [use.at for use in uses if use.how is How.CALL or use.name == entry.name]
            yield from (each for u in uses if u.name == "map" for each in syntax.operands(u.at)[2:])
    for module in search.neighbours(q.names, entry.owner):
        calls += [call for call in module.all_calls() if _may_run(q.guess, call, entry)]
    place = entry.inputs.index(parameter)
    passed = (syntax.argument(call, place, parameter.arg) for call in calls)
    yield from (each for each in passed if each and not isinstance(each, ast.Starred))


def _may_run(q: Questions, call: ast.Call, entry: Function) -> bool:
    """Whether code calls something that it was given, in a way that fits a `forward`."""
    given = syntax.arguments(call)
    if not 0 < len(given) <= len(entry.inputs) or syntax.string_of(given[0]) is not None:
        return False
    is_named = isinstance(call.func, ast.Name) or own_name(call.func)
    if not is_named or reach.is_entry(q, scope_of(call)):
        return False
    return any(value.is_argument for value in q.origins(call.func))


def has_dimensions(q: Questions, parameter: ast.arg) -> bool:
    """Whether a tensor is no scalar, which could be on the host while the rest is on a GPU."""
    uses = [use for use in variables.uses(parameter) if variables.definitions(use) == [parameter]]
    is_shown = any(needs_dimensions(q, use) and is_inevitable(use) for use in uses)
    return is_shown or is_batch(q, parameter)


def is_batch(q: Questions, parameter: ast.arg) -> bool:
    """A model's first input, unless something speaks against it."""
    function = function_of(parameter)
    if not (function and reach.is_entry(q, function) and function.inputs[0] is parameter):
        return False
    is_scalar = (ranks.ranks(q.guess, n) == (0,) for n in passed_to_entry(q, function, parameter))
    return not guesses.may_be_a_number(parameter.arg) and not any(is_scalar)


def needs_dimensions(q: Questions, node: ast.AST) -> bool:
    """Whether the operation around a tensor would fail for a scalar."""
    use, outer = classify(q, node), syntax.parent(node)
    if use.name in ("shape", "size"):
        picks = classify(q, use.at).how is How.INDEX or syntax.argument(use.at, 0)
        return bool(picks) or any(isinstance(t, ast.Tuple) for t in syntax.targets_of(use.at))
    call = q.library_call(
        classify(q, outer).at if isinstance(outer, ast.List | ast.Tuple) else use.at
    )
    if call and call.rank is Rank.OTHER and (call.tensors > 1 or call.last in ("cat", "einsum")):
        return True
    return use.how in (How.INDEX, How.SLICE, How.ITERATE) or use.name in _NEEDS_DIMENSIONS
