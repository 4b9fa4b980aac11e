"""Every read, write and registration of an attribute, in whatever spelling."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dpfix.analysis.model import instances, spelling
from dpfix.analysis.model.questions import Project, Questions
from dpfix.analysis.model.vocabulary import Access, Attribute, How, Search
from dpfix.analysis.project import search, syntax, variables
from dpfix.analysis.project.scopes import Class, Function, Module, Scope, scope_of, self_class
from dpfix.analysis.solver import query

_BY_NAME: dict[str, How | None] = {
    "getattr": None, "setattr": How.ASSIGN, "delattr": How.DELETE, "hasattr": How.EXISTS,
    "__getattr__": None, "__getattribute__": None, "get_submodule": None,
    "__setattr__": How.ASSIGN, "__delattr__": How.DELETE,
    **dict.fromkeys(["add_module", "register_module"], How.REGISTER),
    **dict.fromkeys(["register_parameter", "register_buffer"], How.REGISTER),
}
"""The functions and methods that take an attribute's name."""
_WHOLESALE = ("vars", "__dict__", "dir", "getmembers")
"""What gives all of an object's attributes."""
_TAKES_A_KEY = ("get", "pop", "setdefault", "add_argument")

Reflection = tuple[Access, ast.expr | None]
"""An access by name, and the expression for that name, if it has one."""


def accesses(q: Questions, attribute: Attribute, how_far: Search) -> Iterator[Access]:
    """Where an attribute may be touched, the nearest first.

    For a certain answer, whatever cannot be ruled out is listed, and what cannot be read too.
    """
    cls, name = attribute
    near = q.classes.near_family(cls)
    yield from (access for member in near for access in _own(q, member, name))
    if (
        how_far is not Search.NEAR
        and q.is_certain
        and len(q.project.texts.having(name)) > search.MOST_FILES
    ):
        yield from (Access(How.ESCAPE, node) for node in search.unseen(q.names, name, cls.module))
        return
    for module in [cls.module] if how_far is Search.NEAR else search.nearest(q.names, name, cls):
        for access in _named_in(q.project, module, name):
            own = self_class(access.receiver) if access.receiver else None
            if own not in near and _is_about(q, access, attribute, own):
                yield access
    if how_far is not Search.NEAR and q.is_certain:
        stored = cls.mangled(name)
        for module in q.project.texts.having(stored) if stored != name else []:
            yield from _named_in(q.project, module, stored)
        if how_far is Search.PROJECT:
            yield from _reflected(q.guess, attribute)
        for word in dict.fromkeys([name, stored]):
            yield from (
                Access(How.ESCAPE, node) for node in search.unseen(q.names, word, cls.module)
            )


def _is_about(q: Questions, access: Access, attribute: Attribute, own: Class | None) -> bool:
    cls, name = attribute
    if access.how is How.DEFINE:
        owner = scope_of(access.node).owner
        near = q.classes.near_family(cls)
        return owner is not None and owner not in near and instances.are_related(q, owner, cls)
    if access.receiver is None:
        return q.is_certain
    if cls.mangled(name) != name:
        return scope_of(access.node).owner is cls
    if own and not q.is_certain:
        return instances.are_related(q, own, cls)
    return instances.may_be(q, access.receiver, cls)


@query("reflected")
def _reflected(q: Questions, attribute: Attribute) -> Iterator[Access]:
    """The accesses from other classes and functions that compute the name, or take them all."""
    cls, name = attribute.cls, attribute.cls.mangled(attribute.name)
    near, reached = q.classes.near_family(cls), set(_instances(q, cls))
    for access, key in _computed_anywhere(q.project):
        assert access.receiver
        own = self_class(access.receiver)
        if own in near or (own and not q.classes.are_related(own, cls)):
            continue
        if own or access.receiver in reached:
            yield from [access] * (key is None or spelling.may_spell(q, key, name))
        elif key is None:
            yield from [access] * instances.is_likely(q, access.receiver, cls)
        elif isinstance(key, ast.JoinedStr | ast.BinOp | ast.Call):
            yield from [access] * spelling.evidently_spells(q, key, name)


@query("reflected")
def _instances(q: Questions, cls: Class) -> Iterator[ast.AST]:
    """The expressions that instances are seen to reach, from their constructor or from `self`."""
    family = q.classes.family(cls)
    made = [cls, *q.classes.subclasses(cls)]
    named = (node for member in made for node in search.references(q.names, member, member.name))
    methods = (
        inner for member in family for inner in member.index.inner if isinstance(inner, Function)
    )
    for start in [
        *filter(None, map(syntax.call_of, named)),
        *filter(None, (m.receiver for m in methods)),
    ]:
        yield from (use.node for use in q.follow(start) if not use.path)


def _own(q: Questions, cls: Class, name: str) -> Iterator[Access]:
    yield from own_accesses(q.project, cls, name)
    for access, key in _computed_in(q.project, cls):
        if q.is_certain:
            yield from [access] * (
                key is None or spelling.may_spell(q.guess, key, cls.mangled(name))
            )
        elif key and access.is_read and spelling.evidently_spells(q, key, cls.mangled(name)):
            yield access


@query("accesses")
def own_accesses(project: Project, cls: Class, name: str) -> list[Access]:
    """What a class itself does with a name that it spells out: on `self`, or in its body."""
    found = [
        access
        for scope in cls.scopes_with(name)
        for access in _named(scope, name)
        if (self_class(access.receiver) if access.receiver else access.how is How.DEFINE and scope)
        is cls
    ]
    return sorted(found, key=lambda access: syntax.start(access.node))


@query("accesses")
def _named_in(project: Project, module: Module, name: str) -> Iterator[Access]:
    for scope in module.scopes_with(name):
        yield from _named(scope, name)


def _named(scope: Scope, name: str) -> Iterator[Access]:
    for node in scope.index.attributes.get(name, []):
        if not syntax.is_declaration(node):
            yield _access_by(node, node.value)
    for binding in scope.index.bindings.get(name, []) if isinstance(scope, Class) else []:
        if binding in variables.bindings(scope, name):
            yield Access(How.DEFINE, binding, None, binding)
    for mention in scope.index.spelled.get(name, []):
        if isinstance(mention, ast.alias):
            continue
        outer = syntax.call_taking(mention) or syntax.parent(mention)
        found = _reflection(outer) if isinstance(outer, ast.expr) else None
        if found and found[1] is mention:
            yield from [found[0]] * (syntax.string_of(mention) == name)
        elif not _is_plain_key(mention):
            yield Access(How.ESCAPE, mention)


def _access_by(node: ast.Attribute | ast.Subscript, receiver: ast.expr) -> Access:
    if syntax.is_load(node) or syntax.is_augmented(node):
        return Access(None, node, receiver)
    if syntax.is_store(node):
        return Access(How.ASSIGN, node, receiver, node)
    return Access(How.DELETE, node, receiver)


def _is_plain_key(text: ast.AST) -> bool:
    """Whether a string can only be data, and never gets to name an attribute."""
    outer, call = syntax.parent(text), syntax.call_taking(text)
    if isinstance(outer, ast.Subscript | ast.Compare | ast.Expr | ast.JoinedStr | ast.MatchValue):
        return True
    return syntax.field_of(text) == "keys" or bool(call and syntax.last_name(call) in _TAKES_A_KEY)


def _namespace_owner(node: ast.AST) -> ast.expr | None:
    """The `m` of `vars(m)`, `m.__dict__` and `dir(m)`."""
    if isinstance(node, ast.Attribute):
        return node.value if node.attr == "__dict__" else None
    is_whole = isinstance(node, ast.Call) and syntax.last_name(node) in _WHOLESALE and node.args
    return node.args[0] if is_whole else None  # type: ignore[attr-defined]


def _reflection(node: ast.expr) -> Reflection | None:
    """The access that an expression makes by a name which it is given."""
    if isinstance(node, ast.Subscript) and (owner := _namespace_owner(node.value)):
        return Access(How.ESCAPE, node, owner, node if syntax.is_store(node) else None), node.slice
    if isinstance(node, ast.Compare) and (owner := _namespace_owner(node.comparators[0])):
        return Access(How.ESCAPE, node, owner), node.left
    if not isinstance(node, ast.Call):
        return None
    func, given = node.func, syntax.arguments(node)
    if isinstance(func, ast.Attribute):
        if (owner := _namespace_owner(func.value)) and func.attr in _TAKES_A_KEY and given:
            return Access(How.ESCAPE, node, owner), given[0]
        # `object.__setattr__(self, name, value)` passes its receiver, and registers nothing.
        is_unbound = func.attr.startswith("__") and len(given) > 1 + (func.attr == "__setattr__")
        if is_unbound and func.attr in _BY_NAME:
            return Access(How.ESCAPE, node, given[0], given[2] if given[2:] else None), given[1]
        given = [func.value, *given]
    if syntax.last_name(node) not in _BY_NAME or len(given) < 2:
        return None
    how = _BY_NAME[syntax.last_name(node)]
    has_default = how is None and len(given) > 2
    value = given[2] if given[2:] and not has_default else None
    return Access(how, node, given[0], value), given[1]


def reflection_at(node: ast.AST) -> Reflection | None:
    return _reflection(node) if isinstance(node, ast.expr) else None


def _computed(scope: Scope, word: str) -> Iterator[Reflection]:
    for node in [*scope.index.loads.get(word, []), *scope.index.attributes.get(word, [])]:
        whole = syntax.call_of(node) or node
        found, owner = _reflection(whole), _namespace_owner(whole)
        if owner:
            outer = syntax.parent(whole)
            keyed = reflection_at(syntax.call_of(outer) or outer)
            found = keyed or (Access(How.ESCAPE, whole, owner), None)
        if found and syntax.string_of(found[1]) is None:
            yield found


@query("accesses")
def _computed_in(project: Project, cls: Class) -> Iterator[Reflection]:
    for word in (*_BY_NAME, *_WHOLESALE):
        for scope in cls.scopes_with(word):
            for access, key in _computed(scope, word):
                if access.receiver and self_class(access.receiver) is cls:
                    yield access, key


def registrations(q: Questions, cls: Class) -> list[Access]:
    """Where a class gives itself attributes under computed names."""
    return [access for access, _ in _computed_in(q.project, cls) if access.is_write]


@query("accesses")
def _computed_anywhere(project: Project) -> Iterator[Reflection]:
    for word in (*_BY_NAME, *_WHOLESALE):
        for scope in search.scopes_with(project.texts.having(word), word):
            yield from _computed(scope, word)


@query("names")
def assigned_names(project: Project, cls: Class) -> list[str]:
    """The attributes that a class assigns or registers on `self`, under names that it spells."""
    found = set()
    for scope in cls.walk():
        for name, nodes in scope.index.attributes.items():
            if any(type(n.ctx) is ast.Store and self_class(n.value) is cls for n in nodes):
                found.add(name)
        for word in _BY_NAME.keys() & {*scope.index.loads, *scope.index.attributes}:
            for node in [*scope.index.loads.get(word, []), *scope.index.attributes.get(word, [])]:
                access, key = reflection_at(syntax.parent(node)) or (None, None)
                if (
                    access
                    and access.value
                    and access.receiver
                    and self_class(access.receiver) is cls
                ):
                    found.add(syntax.string_of(key) or "")
        for node in scope.index.attributes.get("__dict__", []):
            access, key = reflection_at(syntax.parent(node)) or (None, None)
            found.add(
                (access and access.value and self_class(node.value) and syntax.string_of(key)) or ""
            )
    return sorted(found - {""})
