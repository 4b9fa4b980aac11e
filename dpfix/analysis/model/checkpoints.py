"""Which `state_dict()` may end up in which `load_state_dict`, directly or through a file."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import guesses, wrappers
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import How, Kind, Path, Use, classes_of, only
from dpfix.analysis.project import search, syntax, variables
from dpfix.analysis.solver import query


class End(NamedTuple):
    call: ast.Call
    model: ast.expr
    is_wrapped: bool | None
    """True if it may be, False if it evidently is bare, and None if nothing shows."""


@query("checkpoints")
def pairs(q: Questions) -> Iterator[tuple[End, End]]:
    """Saves and loads of the models that the project wraps somewhere."""
    wrapped = {
        use.node for w, use in wrappers.wrapper_uses(q) if not wrappers.overrides(q, w, *_BOTH)
    }
    if not any(syntax.last_name(syntax.parent(node)) in _BOTH for node in wrapped):
        return
    modules = q.project.texts.having("state_dict")
    reads = list(filter(None, map(syntax.call_of, search.calls_of(q.names, "torch.load"))))
    for call in (call for module in modules for call in module.calls_named("state_dict")):
        if not (save := _end(q, call, wrapped)):
            continue
        yield from ((save, load) for load in _loads(q, call, (), wrapped))
        for written, path in _written(q, call):
            for read in (each for each in reads if _may_be_one_file(q, written, each)):
                loads = _loads(q, read, path, wrapped)
                yield from ((save, load) for load in loads if _may_be_alike(q, save, load))


_BOTH = ("state_dict", "load_state_dict")


def _end(q: Questions, call: ast.AST, wrapped: set[ast.AST]) -> End | None:
    if not (isinstance(call, ast.Call) and (model := syntax.receiver_of(call))):
        return None
    values = q.origins(model)
    is_bare = only(values, Kind.MODULE) and not any(wrappers.is_wrapper(q, v) for v in values)
    is_inside = syntax.last_name(model) == "module" and syntax.receiver_of(model) in wrapped
    return End(call, model, model in wrapped or (False if is_bare or is_inside else None))


def _loads(q: Questions, state: ast.AST, path: Path, wrapped: set[ast.AST]) -> Iterator[End]:
    """Code that goes through the keys, or changes them, is an end that may need either form."""
    uses = [use for use in q.follow(state, path) if not use.path]
    handled = (How.MUTATE, How.ITERATE, How.ESCAPE)
    others = [u for u in uses if u.how in handled and u.name not in ("load_state_dict", "save")]
    if not any(use.how is not How.ITERATE for use in others):
        yield from (end for use in uses for end in _load_at(q, use, wrapped))
    if others and isinstance(state, ast.Call):
        yield End(state, state, None)


def _load_at(q: Questions, use: Use, wrapped: set[ast.AST]) -> list[End]:
    is_load = use.name == "load_state_dict" and use.node is syntax.argument(use.at, 0, "state_dict")
    # Code that may rename the keys first has two values for the state.
    is_direct = is_load and not use.path and len(variables.definitions(use.node)) <= 1
    has_fallback = syntax.is_tried(use.at)
    return list(filter(None, [_end(q, use.at, wrapped)])) if is_direct and not has_fallback else []


def _written(q: Questions, state: ast.Call) -> Iterator[tuple[ast.AST, Path]]:
    for use in q.follow(state):
        if isinstance(use.at, ast.Call) and q.names.dotted(use.at.func) == "torch.save":
            yield use.at, use.path


def _may_be_one_file(q: Questions, save: ast.AST, load: ast.Call) -> bool:
    files = [syntax.argument(save, 1, "f"), syntax.argument(load, 0, "f")]
    names = [{syntax.string_of(value.node) for value in q.origins(file)} for file in files]
    if all(None not in each for each in names):
        return not names[0].isdisjoint(names[1])
    nodes = [*variables.sources(files[1] or load), *syntax.conditions(load)]
    words = (syntax.last_name(node) or syntax.string_of(node) or "" for node in nodes)
    return not any(map(guesses.names_pretrained, words))


def _may_be_alike(q: Questions, save: End, load: End) -> bool:
    """A save whose class is unknown may be the one that suits a load, so it is kept too."""
    saved, loaded = ({*classes_of(wrappers.models_in(q, end.model))} for end in (save, load))
    if load.call is load.model:  # Its keys are handled, for whichever model.
        return True
    return bool(saved & loaded) or (not saved and save.is_wrapped in (None, load.is_wrapped))
