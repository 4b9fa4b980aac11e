"""Follows a value through variables, containers, attributes, calls and returns, to each use.

What is not positively understood is an `ESCAPE`, so no caller can take it for harmless.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dpfix.analysis.model import accesses, callees, contents, library, members
from dpfix.analysis.model.library import Made
from dpfix.analysis.model.questions import Admits, Carry, Questions
from dpfix.analysis.model.uses import classify
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    DEEPEST_PATH,
    Attribute,
    Callee,
    Calls,
    How,
    Inside,
    Kind,
    Path,
    Search,
    Step,
    Use,
    Value,
    has,
)
from dpfix.analysis.project import search, syntax, variables
from dpfix.analysis.project.scopes import (
    Class,
    Function,
    Module,
    default_of,
    in_init,
    in_same_scope,
    name_of,
    scope_of,
)
from dpfix.analysis.solver import query

_DEEPEST_CALLS, _MOST_CONTEXTS = 6, 60
"""Bounds on the calls and the containers that a value is followed into. Past them it escapes."""
_SEES_ONLY_THE_CONTAINER = (How.INSPECT, How.TRUTH, How.TYPE_TEST, How.DISCARD, How.NUMBER)


class _Point(NamedTuple):
    """An expression that gives the value, or a container with the value at `path`."""

    node: ast.AST
    path: Path
    calls: Calls

    def to(self, node: ast.AST, path: Path | None = None) -> _Point:
        return _Point(node, self.path if path is None else path, self.calls)

    def use(self, how: How, at: ast.AST, name: str = "") -> Use:
        return Use(how, self.node, at, name, self.path, self.calls)


Steps = Iterator[_Point | Use]


def follow(
    q: Questions,
    node: ast.AST,
    path: Path = (),
    calls: Calls = (),
    carry: Carry | None = None,
    admits: Admits | None = None,
) -> Iterator[Use]:
    """The uses of what an expression or binding gives, or of what that holds at a path.

    `calls` are those that the node is running in, which it then returns to.
    """
    pending = [_Point(node, path, calls)]
    seen: set[_Point | Use] = set(pending)
    contexts = {(path, calls)}
    for point in pending:
        q.take_step()
        for step in _steps(q, point):
            if isinstance(step, _Point) and step[1:] not in contexts:
                if len(step.path) > DEEPEST_PATH or len(contexts) == _MOST_CONTEXTS:
                    step = point.use(How.ESCAPE, step.node)
                else:
                    contexts.add(step[1:])
            is_barred = admits and isinstance(step, _Point) and not admits(point.node, step.node)
            if step in seen or is_barred:
                continue
            seen.add(step)
            if isinstance(step, _Point):
                pending.append(step)
                continue
            yield step
            for onward in _results(step) if carry and carry(step) else ():
                if (after := _Point(onward, _in_rows(q, step), step.calls)) not in seen:
                    seen.add(after)
                    pending.append(after)


def _in_rows(q: Questions, use: Use) -> Path:
    """Where `zip` or `enumerate` puts the rows of a tensor."""
    call = q.library_call(use.at) if use.name in ("zip", "enumerate") else None
    if not call or use.node not in call.operands or has(q.values(use.node), *CONTAINERS):
        return ()
    return Inside.ITEM, call.operands.index(use.node) + (call.made is Made.NUMBERED)


def _results(use: Use) -> Sequence[ast.AST]:
    """What receives the outcome of an operation."""
    match at := use.at:
        case ast.For() | ast.AsyncFor() | ast.comprehension():
            return [at.target]
        case ast.Tuple() | ast.List() if syntax.is_store(at):
            return at.elts
        case ast.AugAssign():
            return variables.uses(at.target) if isinstance(at.target, ast.Name) else []
    return [at]


@query("values")
def _steps(q: Questions, point: _Point) -> Steps:
    node = point.node
    is_target = syntax.is_store(node) and not syntax.is_augmented(node)
    if isinstance(node, syntax.Unseen):
        yield point.use(How.ESCAPE, node)
    elif is_target or not isinstance(node, ast.expr):
        yield from _bound(q, point)
    elif onward := _passed_on(point, node):
        yield from onward
    elif isinstance(syntax.parent(node), ast.Return | ast.Lambda | ast.Yield | ast.YieldFrom):
        yield from _returned(q, point)
    else:
        yield from _used(q, point, classify(q, node)._replace(path=point.path, calls=point.calls))


def _used(q: Questions, point: _Point, use: Use) -> Steps:
    call, key = q.library_call(use.at), syntax.keyword_name(use.node)
    if use.how is How.ESCAPE and call and call.gives is Kind.DICT and key:
        yield point.to(use.at, (key, *point.path))
    elif use.how is How.ESCAPE and isinstance(use.at, ast.Call) and _is_named_tuple(q, use.at):
        yield point.to(use.at, (Inside.ITEM, *point.path))
    elif point.path and (field := syntax.attribute_on(use.node)) and _is_field(q, field):
        yield point.to(field, point.path[1:])
    elif use.how is How.ESCAPE and isinstance(use.at, ast.Call):
        yield from _into_call(q, point, use.at)
    elif use.how is How.WRAP and (found := list(_into_partial(q, point, use))):
        yield from found
    elif use.how is How.ADD:
        yield from _into_container(q, point, use)
    elif use.how is How.STORE:
        yield from _into_attribute(q, point, use.at)
    elif point.path:
        if use.how not in _SEES_ONLY_THE_CONTAINER:
            yield from _through(q, point, use, call) if call else _out_of_container(q, point, use)
    else:
        yield use
        if call and call.made is Made.FIRST and call.is_first(use.node):
            yield point.to(use.at)


def _is_named_tuple(q: Questions, node: ast.AST) -> bool:
    values = q.values(node)
    return bool(values) and all(value.ref == library.NAMED_TUPLE for value in values)


def _is_field(q: Questions, member: ast.Attribute) -> bool:
    is_method = member.attr.startswith("_") or member.attr in ("index", "count")
    return not is_method and _is_named_tuple(q, member.value)


def _passed_on(point: _Point, node: ast.expr) -> list[_Point]:
    """Where syntax alone takes a value: to a target, out of a choice, or into a display."""
    path, outer, field = point.path, syntax.parent(node), syntax.field_of(node)
    match outer:
        case ast.NamedExpr():
            return [point.to(outer.target), point.to(outer)]
        case ast.IfExp() | ast.BoolOp() if field != "test":
            return [point.to(outer)]
        case ast.Tuple() | ast.List() if syntax.field_of(outer) == "slice":
            return []
        case ast.Tuple() if not syntax.has_star(outer.elts):
            return [point.to(outer, (outer.elts.index(node), *path))]
        case ast.List() | ast.Tuple() | ast.ListComp() | ast.GeneratorExp():
            return [point.to(outer, (Inside.ITEM, *path))]
        case ast.Dict() if field == "values":
            key = outer.keys[outer.values.index(node)]
            return [point.to(outer, (_key_step(key), *path))] if key else []
        case ast.DictComp() if field == "value":
            return [point.to(outer, (Inside.VALUE, *path))]
        case ast.arguments():
            parameters = [*outer.posonlyargs, *outer.args, *outer.kwonlyargs]
            return [point.to(each) for each in parameters if default_of(each) is node]
    return [point.to(target) for target in syntax.targets_of(node)]


def _key_step(key: ast.AST | None) -> Step:
    return syntax.string_of(key) or Inside.VALUE


def _bound(q: Questions, point: _Point) -> Steps:
    """Go on from a target to wherever it is read."""
    target, path = point.node, point.path
    if isinstance(target, ast.Tuple | ast.List):
        if not path:
            yield point.use(How.ITERATE, target)
        for place, element in enumerate(target.elts) if path and not _is_dict(path) else ():
            if isinstance(element, ast.Starred):
                yield point.to(element.value, (Inside.ITEM, *path[1:]))
            elif path[0] in (place, Inside.ITEM) or syntax.has_star(target.elts):
                yield point.to(element, path[1:])
    elif isinstance(target, ast.Attribute):
        yield from _into_attribute(q, point, target)
    elif isinstance(target, ast.Subscript):
        yield from _into_container(q, point, point.use(How.ADD, target))
    elif isinstance(target, ast.Name | ast.arg | syntax.Def | ast.ClassDef):
        home = scope_of(target)
        for use in variables.uses(target):
            yield _Point(use, path, point.calls if home.outer else ())
        if isinstance(home, Class):
            yield point.use(How.ESCAPE, target)
        elif q.search is Search.PROJECT and isinstance(
            variables.home_of(name_of(target), home), Module
        ):
            for other in search.references(q.names, target, name_of(target)):
                if scope_of(other).module is not home.module:
                    yield _Point(other, path, ())
    else:
        yield point.use(How.ESCAPE, target)


def _is_dict(path: Path) -> bool:
    return path[0] is Inside.VALUE or isinstance(path[0], str)


def _into_attribute(q: Questions, point: _Point, site: ast.AST) -> Steps:
    receiver, name = accesses.target_at(site)
    yield point.use(How.STORE, site, name)
    for owner in q.values(receiver) if receiver else ():
        if not (name and isinstance(owner.ref, Class)):
            if q.is_certain:
                yield point.use(How.ESCAPE, site)
            continue
        for access in q.accesses(Attribute(owner.ref, name), q.search):
            if access.is_read and (q.is_certain or _may_see(access.node, site)):
                calls = point.calls if in_same_scope(access.node, site) else ()
                yield _Point(access.node, point.path, calls)
            elif access.how is How.ESCAPE and q.is_certain:
                yield Use(How.ESCAPE, access.node, access.node)


def _may_see(read: ast.AST, store: ast.AST) -> bool:
    if not isinstance(store, ast.Attribute):
        return True
    if not in_same_scope(read, store):
        return variables.is_final(store) or not in_init(store)
    return not {store, None}.isdisjoint(variables.reaching(f".{store.attr}", read))


def _into_container(q: Questions, point: _Point, use: Use) -> Steps:
    """`xs.append(value)`, `xs[key] = value` and their like: go on from where `xs` is made."""
    at, path = use.at, point.path
    key: ast.AST | None = None
    if isinstance(at, ast.Subscript):
        holder, key, is_batch = at.value, at.slice, isinstance(at.slice, ast.Slice)
    else:
        assert isinstance(at, ast.Call) and isinstance(at.func, ast.Attribute)
        holder, is_batch = at.func.value, at.func.attr in library.ADDS_MANY
    if is_batch and not path:
        yield point.use(How.ITERATE, at, use.name)
        return
    for whole in q.values(holder):
        if whole.kind in CONTAINERS and not whole.path and not whole.is_argument:
            step = _key_step(key) if whole.kind is Kind.DICT else Inside.ITEM
            is_pairs = is_batch and whole.kind is Kind.DICT and not _is_dict(path)
            calls = whole.via or (point.calls if scope_of(whole.node) is scope_of(at) else ())
            inner, outer = (
                (step, *path[is_batch + is_pairs :]),
                contents.made_by_default(whole.node),
            )
            yield _Point(outer or whole.node, (Inside.VALUE, *inner) if outer else inner, calls)
        elif whole.kind is Kind.MODULE:
            yield use._replace(how=How.REGISTER)
        elif not whole.is_none:
            yield use._replace(how=How.ESCAPE if q.is_certain else How.ADD)


def _into_call(q: Questions, point: _Point, call: ast.Call) -> Steps:
    targets = callees.callees(q, call) if len(point.calls) < _DEEPEST_CALLS else ()
    calls = point.calls if call in point.calls else (*point.calls, call)
    for callee in targets or [None]:
        found = _parameters(point, call, callee) if callee else []
        yield from (_Point(parameter, path, calls) for parameter, path in found)
        if not found:
            yield point.use(How.ESCAPE, call, syntax.last_name(call))


def _into_partial(q: Questions, point: _Point, use: Use) -> Steps:
    """`partial(function, value)` passes the value on, for all that its result may be called."""
    call = use.at
    if use.name == "partial" and isinstance(call, ast.Call) and call.args[0] is not point.node:
        shifted = ast.Call(call.args[0], call.args[1:], call.keywords)
        if q.is_certain:
            yield use._replace(how=How.ESCAPE)
        for callee in (callees.callee_of(q, value) for value in q.values(shifted.func)):
            found = _parameters(point, shifted, callee) if callee else []
            yield from (_Point(parameter, path, ()) for parameter, path in found)
            if not found:
                yield use


def _parameters(point: _Point, call: ast.Call, callee: Callee) -> list[tuple[ast.arg, Path]]:
    """The parameters that an argument may arrive in."""
    node, path, function, bound = point.node, point.path, callee.function, callee.bind(call)
    if named := [(parameter, path) for parameter, given in bound.items() if given is node]:
        return named
    is_keyword = isinstance(syntax.parent(node), ast.keyword)
    free = [parameter for parameter in function.inputs if parameter not in bound]
    place = _place_among(call, node, path)
    if syntax.is_unpacked(node):
        if not path:
            return []
        key, path = path[0], path[1:]
        named = [(each, path) for each in free if not isinstance(key, str) or each.arg == key]
    elif not is_keyword and syntax.has_star(call.args):
        named = [(each, path) for each in free]
    step: Step = (syntax.keyword_name(node) or Inside.VALUE) if is_keyword else Inside.ITEM
    if place is not None:
        step = place + callee.skipped - len(function.positional)
        if step < 0:
            return [(function.positional[step], path)]
        named = []
    if packed := function.signature.kwarg if is_keyword else function.signature.vararg:
        named.append((packed, (step, *path)))
    return named


def _place_among(call: ast.Call, node: ast.AST, path: Path) -> int | None:
    """The position at which a value is passed, also out of a tuple, unless a `*` hides that."""
    for place, given in enumerate(call.args):
        if given is node:
            return place
        if isinstance(given, ast.Starred):
            inner = path[0] if given.value is node and path else None
            return place + inner if isinstance(inner, int) and inner >= 0 else None
    return None


def _returned(q: Questions, point: _Point) -> Steps:
    function, outer = scope_of(point.node), syntax.parent(point.node)
    path = (Inside.ITEM, *point.path) if isinstance(outer, ast.Yield) else point.path
    if isinstance(outer, ast.YieldFrom) and not path:
        yield point.use(How.ITERATE, outer)
        return
    assert isinstance(function, Function)
    if point.calls and function in [c.function for c in callees.callees(q, point.calls[-1]) if c]:
        yield _Point(point.calls[-1], path, point.calls[:-1])
        return
    is_called = False
    for use, callee in q.calls(function, q.search):
        is_called = True
        if callee or (use.how is How.CALL and use.name == "map"):
            yield _Point(use.at, path if callee else (Inside.ITEM, *path), ())
        else:
            yield point.use(How.RETURN, outer)
    if not is_called:
        yield point.use(How.RETURN, outer)


def _out_of_container(q: Questions, point: _Point, use: Use) -> Steps:
    """What an operation on a container does to the value inside it."""
    step, inner, is_dict = point.path[0], point.path[1:], _is_dict(point.path)
    merged = point.path if is_dict else (Inside.ITEM, *inner)
    how, at = use.how, use.at
    match how, at:
        case How.INDEX, ast.Subscript():
            key = at.slice.value if isinstance(at.slice, ast.Constant) else step
            if isinstance(step, Inside) or key == step:
                yield point.to(at, inner)
        case How.ITERATE | How.CONTAINS, ast.For() | ast.comprehension() | ast.Compare() if is_dict:
            pass  # These see only the keys.
        case How.ITERATE, ast.For() | ast.comprehension():
            yield point.to(at.target, inner)
        case How.ITERATE, ast.Call():
            yield from _into_call(q, point, at)
        case How.ITERATE, ast.List() | ast.Tuple() | ast.Dict():
            yield point.to(at, merged)
        case (How.SLICE, _) | (How.OPERAND, ast.BinOp()):
            yield point.to(at, merged)
        case How.OPERAND, ast.AugAssign():
            for whole in _values_before(q, at.target):
                is_known = whole.kind in CONTAINERS
                yield (
                    _Point(whole.node, merged, whole.via) if is_known else point.use(How.ESCAPE, at)
                )
        case How.OPERAND, ast.Call():  # A layer takes its state in a tuple.
            yield use
        case How.MUTATE, _:
            if isinstance(at, ast.Subscript) and syntax.is_augmented(at):
                yield point.to(at, inner)
        case How.CONTAINS, _:
            yield use._replace(how=How.COMPARE)
        case _:
            yield (
                use if use.how in (How.SHOW, How.COMPARE, How.KEY) else use._replace(how=How.ESCAPE)
            )


def _values_before(q: Questions, target: ast.expr) -> list[Value]:
    """What the target of `+=` holds."""
    if isinstance(target, ast.Name):
        return [value for binding in variables.definitions(target) for value in q.values(binding)]
    owners = q.values(getattr(target, "value", target))
    if isinstance(target, ast.Attribute):
        return [v for owner in owners for v in members.member(q, owner, target.attr, target)]
    return [part for owner in owners for part in q.parts(owner, owner.held)]


def _through(q: Questions, point: _Point, use: Use, call: library.Call) -> Steps:
    """What a library's function of a container does to the value inside it."""
    path, inner, is_dict = point.path, point.path[1:], _is_dict(point.path)
    at, made = call.node, call.made
    places = [place for place, given in enumerate(call.operands) if given is point.node]
    if use.how not in (How.ITERATE, How.INDEX, How.MUTATE) or not places:
        yield use._replace(how=How.COMPARE) if use.how is How.CONTAINS else use
    elif made is Made.ELEMENT:
        key = syntax.string_of(syntax.argument(at, 0))
        if not (isinstance(path[0], str) and key and key != path[0]):
            yield point.to(at, inner)
    elif made is Made.COPY or (call.gives is Kind.DICT and is_dict):
        yield point.to(at)
    elif call.gives is Kind.DICT:
        is_value = inner[:1] in ((1,), (Inside.ITEM,))
        yield point.to(at, (Inside.VALUE, *inner[1:])) if is_value else use._replace(how=How.KEY)
    elif call.owner == "dict":
        if made in (Made.VALUES, Made.NUMBERED):
            yield point.to(at, (*call.path_to_parts, *inner))
    elif not is_dict:
        if call.first is How.CALL or syntax.keyword(at, "key"):
            for first in callees.first_parameters(q, syntax.keyword(at, "key") or call.operands[0]):
                is_followed = len(call.operands) <= 2
                yield (
                    _Point(first, inner, ())
                    if first and is_followed
                    else point.use(How.ESCAPE, at, use.name)
                )
        if made in (Made.ROWS, Made.NUMBERED):
            yield point.to(at, (Inside.ITEM, places[0] + (made is Made.NUMBERED), *inner))
        elif made is Made.ELEMENTS:
            yield point.to(at, (Inside.ITEM, *inner))
