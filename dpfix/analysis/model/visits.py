"""The code that visits all parts of a model, and so would reach layers once they are registered."""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import callees, holders, library
from dpfix.analysis.model.library import Made
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.results import descend
from dpfix.analysis.model.uses import classify
from dpfix.analysis.model.vocabulary import (
    Calls,
    How,
    Inside,
    Kind,
    Path,
    Use,
    classes_of,
    functions_of,
    has,
    only,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, own_name

_VISITS = {s.last: s for s in library.SIGNATURES.values() if s.first is How.VISIT}
_NUMBER = ("enumerate", "zip", "next", "islice")
_COUNT = (*_NUMBER, "len")
_SHARED = (*library.GIVES_DEVICE, "dtype")
_REGISTRIES = {"_modules": Kind.MODULE, "_parameters": Kind.PARAMETER}


def visits(q: Questions, cls: Class, kind: Kind) -> Iterator[tuple[ast.AST, Use]]:
    """Each visit that would see a class's new parts of some kind, with what it does to them."""
    for name, signature in _VISITS.items():
        if signature.parts is kind:
            for node in holders.method_uses(q, cls, name, is_direct=name.endswith("children")):
                for call in _calls_of(q, node):
                    yield from ((call, use) for use in _uses_of_parts(q, call, signature))
    for name in (name for name, parts in _REGISTRIES.items() if parts is kind):
        for node in holders.method_uses(q, cls, name, is_direct=True):
            if not isinstance(outer := syntax.parent(node), ast.Subscript | ast.Compare):
                yield node, Use(How.ESCAPE, node, outer)
    for node in holders.method_uses(q, cls, "state_dict") if kind is Kind.PARAMETER else ():
        yield from ((call, use) for call in _calls_of(q, node) for use in _uses_of_state(q, call))


def _calls_of(q: Questions, method: ast.Attribute) -> list[ast.Call]:
    calls = (use.at for use in q.guess.follow(method) if use.how is How.CALL)
    return [call for call in calls if isinstance(call, ast.Call)]


def _uses_of_state(q: Questions, call: ast.Call) -> Iterator[Use]:
    """Its tensors share the weights' memory, and it may be changed and loaded back."""
    yield from (
        u for u in deep_uses(q, call, (Inside.VALUE,)) if u.how in (How.MUTATE, How.INITIALISE)
    )
    yield from _by_place(q, call, ("zip", "enumerate"))
    uses = list(q.follow(call, carry=_is_gathered))
    loops = [use.at for use in uses if isinstance(use.at, ast.For | ast.comprehension)]
    if any(use.name == "load_state_dict" for use in uses):
        yield from (u for u in uses if u.name == "setitem" and syntax.loops(u.at) & {*loops})
    for loop in loops:
        yield from _assumed_of_names(q, syntax.elements(loop.target)[0], ())


def visited(q: Questions, visit: Use) -> Iterator[Use]:
    """What one visit does to the parts that it yields."""
    signature = _VISITS[visit.name]
    assert isinstance(visit.at, ast.Call)
    return _uses_of_parts(q, visit.at, signature)


def _uses_of_parts(q: Questions, call: ast.Call, signature: library.Signature) -> Iterator[Use]:
    if signature.made is Made.FIRST:
        for callback in syntax.arguments(call):
            for parameter in callees.first_parameters(q, callback):
                yield from deep_uses(q, parameter) if parameter else [Use(How.ESCAPE, call, call)]
        return
    yield from deep_uses(q, call, signature.path_to_parts)
    if signature.parts is Kind.MODULE:
        yield from _counted(q, call)
    yield from _by_place(q, call, _COUNT if signature.parts is Kind.MODULE else _NUMBER)
    yield from _assumed_of_parts(q, call, signature)
    if signature.made is Made.NUMBERED:
        yield from _assumed_of_names(q, call, (Inside.ITEM, 0))


def _assumed_of_parts(q: Questions, call: ast.Call, signature: library.Signature) -> Iterator[Use]:
    """A new child may be a container, and a new weight may have no gradient."""
    for use in q.follow(call, signature.path_to_parts):
        if use.how is How.ATTRIBUTE:
            is_gradient = use.name == "grad" and classify(q, use.at).how not in (
                How.TRUTH,
                How.SHOW,
            )
            tests = [t for t in syntax.conditions(use.at, "body") if not isinstance(t, ast.UnaryOp)]
            names = {syntax.last_name(node) for test in tests for node in syntax.walk(test)}
            is_tested = names & {"isinstance", "hasattr", "type", "grad"}
            if (is_gradient or signature.last.endswith("children")) and not is_tested:
                yield use._replace(how=How.ASSUME)


def _assumed_of_names(q: Questions, names: ast.AST, path: Path) -> Iterator[Use]:
    """A new name is in no table, and may have more parts than the old."""
    for use in q.follow(
        names,
        path,
        carry=lambda use: use.how is How.INDEX or syntax.receiver_of(use.at) is use.node,
    ):
        tables = q.values(use.at.value) if isinstance(use.at, ast.Subscript) else ()
        is_looked_up = use.how is How.KEY and any(getattr(t.node, "keys", None) for t in tables)
        is_unpacked = use.how is How.ITERATE and isinstance(use.at, ast.Tuple | ast.List)
        if is_looked_up or is_unpacked or use.how is How.NUMBER:
            yield use._replace(how=How.ASSUME)


def _by_place(q: Questions, parts: ast.AST, counters: tuple[str, ...]) -> Iterator[Use]:
    """Whoever counts the parts, or picks one by its place, would get another answer."""
    for use in q.follow(parts, carry=_is_gathered):
        is_list = use.how in (How.INDEX, How.SLICE) and has(
            q.guess.origins(use.node), Kind.LIST, Kind.TUPLE
        )
        # Any one weight shows where all are.
        is_example = use.name == "next" and all(each.name in _SHARED for each in q.follow(use.at))
        if is_list or (use.name in counters and not is_example):
            yield use._replace(how=How.COUNT)


def _counted(q: Questions, parts: ast.AST) -> Iterator[Use]:
    """The loops whose outcome depends on how many parts there are, whatever they do to each."""
    for use in q.follow(parts, carry=_is_gathered):
        if isinstance(use.at, ast.comprehension):
            whole = syntax.parent(use.at)
            names = {n.id for n in syntax.walk(use.at.target) if isinstance(n, ast.Name)}
            kept = [n for n in syntax.walk(getattr(whole, "elt", whole)) if isinstance(n, ast.Name)]
            if names.isdisjoint(name.id for name in kept):
                yield use._replace(how=How.COUNT)
            yield from _by_place(q, whole, _COUNT)
        elif isinstance(use.at, ast.Tuple | ast.List) or any(
            _counts(n, use.at) for n in syntax.walk(use.at)
        ):
            yield use._replace(how=How.COUNT)


def _counts(node: ast.AST, loop: ast.AST) -> bool:
    """Whether something in a loop leaves a result that depends on the rounds."""
    if isinstance(node, ast.Name) and syntax.is_store(node):
        return not all(syntax.is_inside(use, loop) for use in variables.uses(node))
    is_kept = syntax.is_store(node) and own_name(node)
    return bool(is_kept) or isinstance(node, ast.Break | ast.Return)


def _is_gathered(use: Use) -> bool:
    return use.how is How.ITERATE and isinstance(use.at, ast.Call) and use.name != "next"


def deep_uses(q: Questions, node: ast.AST, path: Path = (), via: Calls = ()) -> Iterator[Use]:
    """The uses of a module or tensor and of the parts read from it, also in its methods."""

    def gives_a_part(use: Use) -> bool:
        if call := q.library_call(use.at):
            return call.made is Made.VIEW and call.is_first(use.node)
        if use.how is How.ATTRIBUTE and use.name not in library.NOT_WEIGHTS:
            return not only(q.values(use.at), Kind.CONSTANT)
        return use.how in (How.INDEX, How.SLICE)

    starts, classes = [(node, path, via)], classes_of(descend(q.guess, q.guess.values(node), path))
    for start in starts:
        for use in q.follow(*start, gives_a_part):
            yield use._replace(how=How.ATTRIBUTE) if use.how in (How.INDEX, How.SLICE) else use
            if use.how in (How.METHOD, How.ATTRIBUTE, How.INSPECT):  # It may be a property.
                own = (q.classes.method(cls, use.name) for cls in classes)
                for method in functions_of(q.guess.called(use.at)) or filter(None, own):
                    if method.receiver and (method.receiver, (), ()) not in starts:
                        starts.append((method.receiver, (), ()))


def strict_loads(q: Questions, cls: Class) -> Iterator[ast.Call]:
    """The calls that load a checkpoint of a model with this class in it, and want every key."""
    found = list(map(syntax.call_of, holders.method_uses(q, cls, "load_state_dict")))
    for saved in filter(None, map(syntax.call_of, holders.method_uses(q, cls, "state_dict"))):
        found += [
            syntax.call_taking(u.node) for u in q.guess.follow(saved) if u.name == "load_state_dict"
        ]
    for call in dict.fromkeys(filter(None, found)):
        if q.guess.truths(syntax.argument(call, 1, "strict"), True) != {False}:
            yield call
