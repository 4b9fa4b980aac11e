"""What the inputs of a model are sure to be, from how it uses them and what its callers pass."""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import callers, guesses, ranks, reach
from dpfix.analysis.model.library import Rank
from dpfix.analysis.model.questions import Project, Questions
from dpfix.analysis.model.uses import classify
from dpfix.analysis.model.vocabulary import How, Search
from dpfix.analysis.project import search, syntax, variables
from dpfix.analysis.project.scopes import Function, function_of, scope_of
from dpfix.analysis.project.variables import is_inevitable
from dpfix.analysis.solver import query

_SUITS_A_CONTAINER = {How.INDEX, How.ITERATE, How.TRUTH, How.TYPE_TEST, How.CONTAINS, How.NUMBER}
_SUITS_AN_OBJECT = {How.ATTRIBUTE, How.METHOD}
_NEEDS_DIMENSIONS = ("MatMult", "len", "permute", "transpose", "softmax", "chunk", "split")


def is_only_input(q: Questions, entry: Function, parameter: ast.arg) -> bool:
    """DataParallel splits tensors, so this is taken for one unless some call shows otherwise."""
    uses = {classify(q, use).how for use in variables.uses(parameter)}
    return entry.inputs == [parameter] and not uses & (_SUITS_A_CONTAINER | _SUITS_AN_OBJECT)


@query("inputs")
def passed_to_entry(q: Questions, entry: Function, parameter: ast.arg) -> Iterator[ast.expr]:
    """What the project passes to a class's instances, and to whatever may be one."""
    assert entry.owner
    calls: list[ast.AST] = []
    for member in [entry.owner, *q.classes.subclasses(entry.owner)]:
        mentions = callers.class_mentions(q, member, Search.PROJECT)
        for made in filter(None, map(syntax.call_of, mentions)):
            calls += [u.at for u in q.follow(made) if u.how is How.CALL or u.name == entry.name]
    near = [call for call in entry.module.all_calls() if isinstance(call.func, ast.Name)]
    for call in [*near, *_calls_of_models(q.project)]:
        if not reach.is_entry(q, scope_of(call)) and any(
            v.is_argument for v in q.guess.called(call)
        ):
            calls.append(call)
    place = entry.inputs.index(parameter)
    return filter(None, (syntax.argument(call, place, parameter.arg) for call in calls))


@query("inputs")
def _calls_of_models(project: Project) -> Iterator[ast.Call]:
    for name in guesses.MODEL_NAMES:
        for module in project.texts.having(name)[: search.MOST_FILES]:
            yield from (c for c in module.calls_named(name) if isinstance(c.func, ast.Name))


def has_dimensions(q: Questions, parameter: ast.arg) -> bool:
    """Whether a tensor is no scalar, which could be on the host while the rest is on a GPU."""
    function = function_of(parameter)
    assert function
    uses = [use for use in variables.uses(parameter) if variables.definitions(use) == [parameter]]
    if any(needs_dimensions(q, use) and is_inevitable(use) for use in uses):
        return True
    # The first input of a model is the batch.
    is_first = reach.is_entry(q, function) and function.inputs[0] is parameter
    return is_first and all(
        ranks.ranks(q.guess, given) != (0,) for given in passed_to_entry(q, function, parameter)
    )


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
