"""Follows a value through variables, containers, attributes, calls and returns, to each use.

What is not positively understood is an `ESCAPE`, so no caller can take it for harmless.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import accesses, callees, library, members
from dpfix.analysis.model.library import Made, Signature
from dpfix.analysis.model.questions import Carry, Questions
from dpfix.analysis.model.uses import classify
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    DEEPEST_PATH,
    Attribute,
    Callee,
    How,
    Inside,
    Kind,
    Path,
    Step,
    Use,
    Value,
)
from dpfix.analysis.project import search, syntax, variables
from dpfix.analysis.project.scopes import Class, Function, Module, function_of, name_of, scope_of

_DEEPEST_CALLS, _MOST_CONTEXTS = 6, 60
"""Bounds on the calls and the containers that a value is followed into. Past them it escapes."""
_SEES_ONLY_THE_CONTAINER = (How.INSPECT, How.TRUTH, How.TYPE_TEST, How.DISCARD, How.NUMBER)


class _Point(NamedTuple):
    """An expression that gives the value, or a container with the value at `path`."""

    node: ast.AST
    path: Path
    calls: tuple[ast.Call, ...]

    def to(self, node: ast.AST, path: Path | None = None) -> _Point:
        return _Point(node, self.path if path is None else path, self.calls)

    def use(self, how: How, at: ast.AST, name: str = "") -> Use:
        return Use(how, self.node, at, name, self.path, self.calls)


Steps = Iterator[_Point | Use]


def follow(
    q: Questions,
    node: ast.AST,
    path: Path = (),
    calls: tuple[ast.Call, ...] = (),
    carry: Carry | None = None,
) -> Iterator[Use]:
    """The uses of what an expression or binding gives, or of what that holds at a path.

    `calls` are those that the node is running in, which it then returns to.
    """
    pending = [_Point(node, path, calls)]
    seen: set[_Point | Use] = set(pending)
    contexts = {(path, calls)}
    for point in pending:
        for step in _steps(q, point):
            if isinstance(step, _Point) and step[1:] not in contexts:
                if len(step.path) > DEEPEST_PATH or len(contexts) == _MOST_CONTEXTS:
                    step = point.use(How.ESCAPE, step.node)
                else:
                    contexts.add(step[1:])
            if step in seen:
                continue
            seen.add(step)
            if isinstance(step, _Point):
                pending.append(step)
                continue
            yield step
            for onward in carry(step) if carry else ():
                if (after := _Point(onward, (), step.calls)) not in seen:
                    seen.add(after)
                    pending.append(after)


def _steps(q: Questions, point: _Point) -> Steps:
    node = point.node
    if isinstance(node, syntax.Unseen):
        yield point.use(How.ESCAPE, node)
    elif not isinstance(node, ast.expr) or (
        syntax.is_store(node) and not syntax.is_augmented(node)
    ):
        yield from _bound(q, point)
    elif onward := _passed_on(point):
        yield from onward
    elif isinstance(syntax.parent(node), ast.Return | ast.Lambda | ast.Yield | ast.YieldFrom):
        yield from _returned(q, point)
    else:
        use = classify(q, node)._replace(path=point.path, calls=point.calls)
        if use.how is How.ESCAPE and (key := _dict_key(q, use)):
            yield point.to(use.at, (key, *point.path))
        elif use.how is How.ESCAPE and isinstance(use.at, ast.Call):
            yield from _into_call(q, point, use.at)
        elif use.how is How.WRAP and (found := list(_into_partial(q, point, use))):
            yield from found
        elif use.how is How.ADD:
            yield from _into_container(q, point, use)
        elif use.how is How.STORE:
            yield from _into_attribute(q, point, use.at)
        elif point.path:
            yield from _out_of_container(q, point, use)
        else:
            yield use
            signature = callees.signature_of(q, use.at) if isinstance(use.at, ast.Call) else None
            if signature and signature.made is Made.FIRST:
                if callees.operands(use.at, signature)[:1] == [node]:  # type: ignore[arg-type]
                    yield point.to(use.at)


def _dict_key(q: Questions, use: Use) -> str | None:
    """The `key` of `dict(key=value)`."""
    signature = callees.signature_of(q, use.at) if isinstance(use.at, ast.Call) else None
    is_dict = signature is not None and signature.gives is Kind.DICT
    return getattr(syntax.parent(use.node), "arg", None) if is_dict else None


def _passed_on(point: _Point) -> list[_Point]:
    """Where syntax alone takes a value: to a target, out of a choice, or into a display."""
    node, path = point.node, point.path
    outer, field = syntax.parent(node), syntax.field_of(node)
    if targets := syntax.targets_of(node):
        return [point.to(each) for each in [*targets, *[outer] * isinstance(outer, ast.NamedExpr)]]
    match outer:
        case ast.IfExp() | ast.BoolOp() if field != "test":
            return [point.to(outer)]
        case ast.Tuple(elts=elements) if not syntax.has_star(elements) and not _is_index(outer):
            return [point.to(outer, (elements.index(node), *path))]  # type: ignore[arg-type]
        case ast.List() | ast.Tuple() | ast.ListComp() | ast.GeneratorExp() if not _is_index(outer):
            return [point.to(outer, (Inside.ITEM, *path))]
        case ast.Dict() if field == "values":
            key = outer.keys[outer.values.index(node)]  # type: ignore[arg-type]
            return [point.to(outer, (_key_step(key), *path))] if key else []
        case ast.DictComp() if field == "value":
            return [point.to(outer, (Inside.VALUE, *path))]
        case ast.arguments():
            function = function_of(node)
            assert function
            parameters = function.positional + function.signature.kwonlyargs
            return [point.to(p) for p in parameters if function.default(p) is node]
    return []


def _is_index(node: ast.AST) -> bool:
    return syntax.field_of(node) == "slice"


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
        elif q.is_certain and isinstance(variables.home_of(name_of(target), home), Module):
            named = search.references(q.names, target, name_of(target))
            yield from (
                _Point(other, path, ())
                for other in named
                if scope_of(other).module is not home.module
            )
    else:
        yield point.use(How.ESCAPE, target)


def _is_dict(path: Path) -> bool:
    return path[0] is Inside.VALUE or isinstance(path[0], str)


def _into_attribute(q: Questions, point: _Point, site: ast.AST) -> Steps:
    reflected = accesses.reflection_at(site)
    receiver = reflected[0].receiver if reflected else getattr(site, "value", None)
    name = syntax.string_of(reflected[1]) if reflected else getattr(site, "attr", None)
    yield point.use(How.STORE, site, name or "")
    for owner in q.values(receiver) if receiver else ():
        if not (name and isinstance(owner.ref, Class)):
            yield from [point.use(How.ESCAPE, site)] * q.is_certain
            continue
        for access in q.accesses(Attribute(owner.ref, name), q.search):
            if access.is_read and _may_see(access.node, site, q.is_certain):
                calls = point.calls if scope_of(access.node) is scope_of(site) else ()
                yield _Point(access.node, point.path, calls)
            elif access.how is How.ESCAPE and q.is_certain:
                yield Use(How.ESCAPE, access.node, access.node)


def _may_see(read: ast.AST, store: ast.AST, is_certain: bool) -> bool:
    if is_certain or not isinstance(store, ast.Attribute):
        return True
    if scope_of(read) is not scope_of(store):
        return variables.is_final(store) or scope_of(store).name != "__init__"
    reaching = variables.reaching(f".{store.attr}", read)
    return store in reaching or None in reaching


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
            yield _Point(whole.node, (step, *path[is_batch + is_pairs :]), calls)
        elif whole.kind is Kind.MODULE:
            yield use._replace(how=How.REGISTER)
        elif not whole.is_none:
            yield use._replace(how=How.ESCAPE if q.is_certain else How.ADD)


def _into_call(q: Questions, point: _Point, call: ast.Call) -> Steps:
    targets = callees.callees(q, call)
    if None in targets or not targets or len(point.calls) >= _DEEPEST_CALLS:
        yield point.use(How.ESCAPE, call, syntax.last_name(call))
    if len(point.calls) < _DEEPEST_CALLS:
        calls = point.calls if call in point.calls else (*point.calls, call)
        for callee in filter(None, targets):
            found = list(_parameters(point, call, callee))
            yield from (_Point(parameter, path, calls) for parameter, path in found)
            yield from [point.use(How.ESCAPE, call)] * (not found)


def _into_partial(q: Questions, point: _Point, use: Use) -> Steps:
    """`partial(function, value)` passes the value on, for all that its result may be called."""
    call = use.at
    if use.name == "partial" and isinstance(call, ast.Call) and call.args[0] is not point.node:
        shifted = ast.Call(call.args[0], call.args[1:], call.keywords)
        yield from [use._replace(how=How.ESCAPE)] * q.is_certain
        for callee in (callees.callee_of(q, value) for value in q.values(shifted.func)):
            found = list(_parameters(point, shifted, callee)) if callee else []
            yield from (_Point(parameter, path, ()) for parameter, path in found)
            yield from [use] * (not found)


def _parameters(point: _Point, call: ast.Call, callee: Callee) -> Iterator[tuple[ast.arg, Path]]:
    """The parameters that an argument may arrive in."""
    node, path, function = point.node, point.path, callee.function
    named = [parameter for parameter, given in callee.bind(call).items() if given is node]
    outer = syntax.parent(node)
    is_keyword = isinstance(outer, ast.keyword)
    is_spread = isinstance(outer, ast.Starred) or (is_keyword and outer.arg is None)  # type: ignore[attr-defined]
    inner = path[1:] if is_spread else path
    if is_spread and not path:
        return
    if not named and (is_spread or (not is_keyword and syntax.has_star(call.args))):
        free = [p for p in function.inputs if p not in callee.bind(call)]
        named = [
            p for p in free if not (is_spread and isinstance(path[0], str)) or p.arg == path[0]
        ]
    elif named:
        yield named[0], path
        return
    yield from ((parameter, inner) for parameter in named)
    if packed := function.signature.kwarg if is_keyword else function.signature.vararg:
        step = (getattr(outer, "arg", None) or Inside.VALUE) if is_keyword else Inside.ITEM
        yield packed, (step, *inner)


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
    """What a use of a container does to the value inside it."""
    at, (step, *rest) = use.at, point.path
    inner, is_dict = tuple(rest), _is_dict(point.path)
    signature = callees.signature_of(q, at) if isinstance(at, ast.Call) else None
    if use.how in _SEES_ONLY_THE_CONTAINER:
        return
    if signature and isinstance(at, ast.Call):
        yield from _through_library(q, point, use, at, signature)
    elif use.how is How.INDEX and isinstance(at, ast.Subscript):
        key = at.slice.value if isinstance(at.slice, ast.Constant) else step
        if isinstance(step, Inside) or key == step:
            yield point.to(at, inner)
    elif use.how is How.SLICE:
        yield point.to(at, (Inside.ITEM, *inner))
    elif use.how is How.ITERATE and isinstance(at, ast.For | ast.AsyncFor | ast.comprehension):
        yield from [point.to(at.target, inner)] * (not is_dict)
    elif use.how is How.ITERATE and isinstance(at, ast.Call):
        yield from _into_call(q, point, at)
    elif use.how is How.ITERATE and isinstance(at, ast.List | ast.Tuple | ast.Dict):
        yield point.to(at, point.path if isinstance(at, ast.Dict) else (Inside.ITEM, *inner))
    elif use.how is How.OPERAND and isinstance(at, ast.BinOp | ast.AugAssign):
        merged = point.path if is_dict else (Inside.ITEM, *inner)
        if isinstance(at, ast.BinOp):
            yield point.to(at, merged)
        else:
            wholes = _values_before(q, at.target)
            yield from (_Point(w.node, merged, w.via) for w in wholes if w.kind in CONTAINERS)
            yield from (use._replace(how=How.ESCAPE) for w in wholes if w.kind not in CONTAINERS)
    elif use.how is How.MUTATE:
        if isinstance(at, ast.Subscript) and syntax.is_augmented(at):
            yield point.to(at, inner)
    elif use.how is How.CONTAINS:
        yield from [use._replace(how=How.COMPARE)] * (not is_dict)
    else:
        yield use if use.how in (How.SHOW, How.COMPARE, How.KEY) else use._replace(how=How.ESCAPE)


def _values_before(q: Questions, target: ast.expr) -> list[Value]:
    """What the target of `+=` holds."""
    if isinstance(target, ast.Name):
        return [value for binding in variables.definitions(target) for value in q.values(binding)]
    owners = q.values(getattr(target, "value", target))
    if isinstance(target, ast.Attribute):
        return [v for owner in owners for v in members.member(q, owner, target.attr, target)]
    steps = {owner: Inside.VALUE if owner.kind is Kind.DICT else Inside.ITEM for owner in owners}
    return [part for owner, step in steps.items() for part in q.parts(owner, step)]


def _through_library(
    q: Questions, point: _Point, use: Use, call: ast.Call, signature: Signature
) -> Steps:
    path, inner, is_dict = point.path, point.path[1:], _is_dict(point.path)
    given, made = callees.operands(call, signature), signature.made
    if use.how not in (How.ITERATE, How.INDEX, How.MUTATE) or point.node not in given:
        yield use._replace(how=How.COMPARE) if use.how is How.CONTAINS else use
    elif made is Made.ELEMENT:
        key = syntax.string_of(given[1]) if given[1:] else None
        if not (isinstance(path[0], str) and key and key != path[0]):
            yield point.to(call, inner)
    elif made is Made.COPY or (signature.gives is Kind.DICT and is_dict):
        yield point.to(call)
    elif signature.gives is Kind.DICT:
        is_value = inner[:1] in ((1,), (Inside.ITEM,))
        yield point.to(call, (Inside.VALUE, *inner[1:])) if is_value else use._replace(how=How.KEY)
    elif signature.name.startswith("dict."):
        if made in (Made.VALUES, Made.NUMBERED):
            yield point.to(call, (Inside.ITEM, *[1] * (made is Made.NUMBERED), *inner))
    elif signature.first is How.CALL or syntax.keyword(call, "key"):
        for parameter in callees.first_parameters(q, syntax.keyword(call, "key") or given[0]):
            is_followed = parameter and len(given) <= 2
            yield _Point(parameter, inner, ()) if is_followed else use._replace(how=How.ESCAPE)  # type: ignore[arg-type]
        yield from [point.to(call, (Inside.ITEM, *inner))] * (made is Made.ELEMENTS)
    elif made in (Made.ROWS, Made.NUMBERED) and not is_dict:
        place = given.index(point.node) + (made is Made.NUMBERED)  # type: ignore[arg-type]
        yield point.to(call, (Inside.ITEM, place, *inner))
    elif made is Made.ELEMENTS and not is_dict:
        yield point.to(call, (Inside.ITEM, *inner))
