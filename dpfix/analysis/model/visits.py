"""The code that visits all parts of a model, and so would reach layers once they are registered."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dpfix.analysis.model import accesses, callees, contents, instances, library, members, weights
from dpfix.analysis.model.library import Made
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import How, Inside, Kind, Path, Use, Value, only
from dpfix.analysis.project import search, syntax
from dpfix.analysis.project.scopes import Class
from dpfix.analysis.solver import query

_VISITS = {s.last: s for s in library.SIGNATURES.values() if s.first is How.VISIT}
_REGISTRIES = {"_modules": Kind.MODULE, "_parameters": Kind.PARAMETER}


def method_uses(
    q: Questions, cls: Class, name: str, *, is_direct: bool = False
) -> Iterator[ast.Attribute]:
    """Each `model.name` where the model may be an instance of a class or, if not direct, hold one."""
    modules = dict.fromkeys([cls.module, *q.project.texts.having(name)])
    for scope in search.scopes_with(modules, name):
        for node in scope.index.attributes.get(name, []):
            if instances.may_be(q, node.value, cls) if is_direct else may_hold(q, node.value, cls):
                yield node


def visits(q: Questions, cls: Class, kind: Kind) -> Iterator[tuple[ast.AST, Use]]:
    """Each visit that would see a class's new parts of some kind, with what it does to them."""
    for name, signature in _VISITS.items():
        if signature.parts is kind:
            for node in method_uses(q, cls, name, is_direct=name.endswith("children")):
                if call := syntax.call_of(node):
                    yield from ((call, use) for use in _uses_of_parts(q, call, signature))
    for name in (name for name, parts in _REGISTRIES.items() if parts is kind):
        for node in method_uses(q, cls, name, is_direct=True):
            outer = syntax.parent(node)
            if not isinstance(outer, ast.Subscript | ast.Compare):
                yield node, Use(How.ESCAPE, node, outer)


def visited(q: Questions, visit: Use) -> Iterator[Use]:
    """What one visit does to the parts that it yields."""
    signature = _VISITS[visit.name]
    assert isinstance(visit.at, ast.Call)
    return _uses_of_parts(q, visit.at, signature)


def _uses_of_parts(q: Questions, call: ast.Call, signature: library.Signature) -> Iterator[Use]:
    if signature.made is Made.FIRST:
        for parameter in (
            p for given in syntax.arguments(call) for p in callees.first_parameters(q, given)
        ):
            yield from deep_uses(q, parameter) if parameter else [Use(How.ESCAPE, call, call)]
        return
    path: Path = (Inside.ITEM, 1) if signature.made is Made.NUMBERED else (Inside.ITEM,)
    yield from deep_uses(q, call, path)
    # Whoever counts the parts, or picks one by its place, would get another answer.
    for use in q.follow(
        call,
        carry=lambda use: (
            [use.at]
            * (use.how is How.ITERATE and isinstance(use.at, ast.Call) and use.name != "next")
        ),
    ):
        is_counted = signature.parts is Kind.MODULE and (
            use.name in ("len", "enumerate", "zip", "next")
            or isinstance(use.at, ast.Tuple | ast.List)
        )
        if use.how in (How.INDEX, How.SLICE) or is_counted:
            yield use._replace(how=How.INDEX)


def deep_uses(
    q: Questions, node: ast.AST, path: Path = (), via: tuple[ast.Call, ...] = ()
) -> Iterator[Use]:
    """The uses of a module or tensor, and of the children and tensors that are read from it."""

    def onward(use: Use) -> list[ast.AST]:
        signature = callees.signature_of(q, use.at) if isinstance(use.at, ast.Call) else None
        is_view = signature is not None and signature.made is Made.VIEW
        is_part = use.how is How.ATTRIBUTE and use.name not in library.NOT_WEIGHTS
        is_part = is_part and not only(q.values(use.at), Kind.CONSTANT)
        return [use.at] * (is_part or is_view or use.how in (How.INDEX, How.SLICE))

    for use in q.follow(node, path, via, onward):
        yield use._replace(how=How.ATTRIBUTE) if use.how in (How.INDEX, How.SLICE) else use


def may_hold(q: Questions, node: ast.expr, cls: Class) -> bool:
    return any(_holders(q, value, cls) for value in instances.candidates(q, node))


@query("holders")
def _holders(q: Questions, value: Value, cls: Class) -> Iterator[Value]:
    """The value, if it may be an instance of the class or have one among its children."""
    inner: list[Value] = []
    if value.dotted.endswith("DataParallel") and isinstance(value.node, ast.Call):
        inner = [
            v for given in syntax.arguments(value.node)[:1] for v in instances.candidates(q, given)
        ]
    elif value.kind is Kind.CLASS or (
        instances.is_of_any_class(q, value) and value.whole and value.path
    ):
        inner = [value.whole] if value.whole else []  # What a visit yields is inside its owner.
    elif instances.is_instance(q, value, cls) or instances.is_of_any_class(q, value):
        yield value
    elif value.kind is Kind.MODULE and isinstance(value.ref, Class):
        inner = _children(q.guess, value.ref)
    elif library.is_container(value.dotted):
        inner = list(q.guess.parts(value, Inside.ITEM))
    if any(
        _holders(q, given._replace(whole=None), cls)
        for each in inner
        for given in q.guess.given(each)
    ):
        yield value


def _children(q: Questions, cls: Class) -> list[Value]:
    found: list[Value] = []
    for member in q.classes.family(cls):
        if any(map(library.is_container, q.classes.outside_bases(member))):
            found.append(Value(Kind.UNKNOWN, member.node))
        found += [
            v for access in accesses.registrations(q, member) for v in members.stored_by(q, access)
        ]
        for name in accesses.assigned_names(q.project, member):
            own = accesses.own_accesses(q.project, member, name)
            values = [g for access in own for v in members.stored_by(q, access) for g in q.given(v)]
            is_child = weights.is_called(q, member, name)
            found += [
                v for v, _ in contents.leaves(q, values) if v.kind is not Kind.UNKNOWN or is_child
            ]
    return found


def strict_loads(q: Questions, cls: Class) -> Iterator[ast.Call]:
    """The calls that load a checkpoint into a model with this class in it, and want every key."""
    for call in filter(None, map(syntax.call_of, method_uses(q, cls, "load_state_dict"))):
        flag = syntax.keyword(call, "strict") or next(iter(call.args[1:]), None)
        if not (isinstance(flag, ast.Constant) and not flag.value):
            yield call
