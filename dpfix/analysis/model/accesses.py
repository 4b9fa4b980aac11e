"""Every read, write and registration of an attribute, in whatever spelling."""

import ast
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from dpfix.analysis.model import instances, library, spelling
from dpfix.analysis.model.questions import Project, Questions, Wanted
from dpfix.analysis.model.vocabulary import Access, Attribute, How, Search, Use
from dpfix.analysis.project import search, syntax, variables
from dpfix.analysis.project.scopes import Class, Function, Module, Scope, scope_of, self_class
from dpfix.analysis.solver import query

_BY_NAME: dict[str, How | None] = {
    "getattr": None,
    "setattr": How.ASSIGN,
    "delattr": How.DELETE,
    "hasattr": How.EXISTS,
    "__getattr__": None,
    "__getattribute__": None,
    "get_submodule": None,
    "__setattr__": How.ASSIGN,
    "__delattr__": How.DELETE,
    **dict.fromkeys(["add_module", "register_module"], How.REGISTER),
    **dict.fromkeys(["register_parameter", "register_buffer"], How.REGISTER),
}
"""The functions and methods that take an attribute's name."""
_WHOLESALE = ("vars", "__dict__", "dir", "getmembers")
"""What gives all of an object's attributes."""
_TAKES_A_KEY = ("get", "pop", "setdefault", "add_argument")

Reflection = tuple[Access, ast.expr | None]
"""An access by name, and the expression for that name, if it has one."""


def accesses(
    q: Questions, attribute: Attribute, how_far: Search, wanted: Wanted | None = None
) -> Iterator[Access]:
    """Where an attribute may be touched, the nearest first.

    For a certain answer, whatever cannot be ruled out is listed, and what cannot be read too.
    `wanted` is asked first, since telling whose attribute an access is may take a long search.
    """
    cls, name = attribute
    near = q.classes.near_family(cls)
    is_thorough = q.is_certain and how_far is not Search.NEAR
    yield from (access for member in near for access in _own(q, member, name, wanted))
    if is_thorough and len(q.project.texts.having(name)) > search.MOST_FILES:
        yield from filter(wanted, _unseen(q, cls, name))
        return
    for access in filter(wanted, _by_others(q, attribute, how_far is Search.NEAR)):
        q.take_step()
        if (
            access.own_class not in near
            and _is_about(q, access, attribute)
            and not _is_option(q, access)
        ):
            yield access
    yield from filter(wanted, _unnamed(q, attribute, how_far)) if is_thorough else ()


def _unnamed(q: Questions, attribute: Attribute, how_far: Search) -> Iterator[Access]:
    """The accesses under a mangled or computed name, and in code that cannot be read."""
    cls, name = attribute
    stored = cls.mangled(name)
    for module in q.project.texts.having(stored) if stored != name else []:
        yield from chain.from_iterable(_by_class(module, stored).values())
    if how_far is Search.PROJECT:
        yield from _reflected(q.bounded_guess, attribute)
    yield from (each for word in sorted({name, stored}) for each in _unseen(q, cls, word))


def _by_others(q: Questions, attribute: Attribute, is_near: bool) -> Iterator[Access]:
    def search_files() -> Iterator[Access]:
        cls, name = attribute
        near, is_private = set(q.classes.near_family(cls)), cls.mangled(name) != name
        for module in [cls.module] if is_near else search.nearest(q.names, name, cls):
            for own, found in _by_class(module, name).items():
                if own is None or (own not in near and (is_private or may_share(own, cls))):
                    yield from found

    key = attribute, is_near, q.is_certain
    may_share = partial(instances.may_share_instances, q.project, is_certain=q.is_certain)
    return q.names.kept(key, search_files)


def _by_class(module: Module, name: str) -> dict[Class | None, list[Access]]:
    """The accesses in a file, by the class whose own they are. This depends on the file alone."""
    known: dict[str, dict[Class | None, list[Access]]] = vars(module).setdefault("accesses", {})
    if name not in known:
        found: dict[Class | None, list[Access]] = {}
        for access in (each for scope in module.scopes_with(name) for each in _named(scope, name)):
            given = (
                variables.definitions(access.receiver)
                if access.own_class and access.receiver
                else []
            )
            is_rebound = not all(isinstance(each, ast.arg) for each in given)  # `self = other`
            found.setdefault(None if is_rebound else access.own_class, []).append(access)
        known[name] = found
    return known[name]


def _unseen(q: Questions, cls: Class, word: str) -> Iterator[Access]:
    return (Access(How.ESCAPE, node) for node in search.unseen(q.names, word, cls.module))


def _is_option(q: Questions, access: Access) -> bool:
    """A string such as the "w" of `open(path, "w")`, which never gets to name an attribute."""

    def is_harmless(use: Use) -> bool:
        if isinstance(use.at, ast.Call) and use.how is not How.SHOW:
            is_key = use.name in _TAKES_A_KEY and not _reflection(use.at)
            return is_key or q.names.dotted(use.at.func).startswith(library.READ_NO_ATTRIBUTES)
        is_key = (
            use.how is How.KEY and isinstance(use.at, ast.Subscript) and not _reflection(use.at)
        )
        return is_key or use.how in (How.COMPARE, How.SHOW, How.TRUTH, How.STORE)

    is_word = isinstance(access.node, ast.Constant) and not access.receiver
    return is_word and all(map(is_harmless, q.guess.follow(access.node)))


def _is_about(q: Questions, access: Access, attribute: Attribute) -> bool:
    (cls, name), own = attribute, access.own_class
    if cls.mangled(name) != name and access.receiver:
        return scope_of(access.node).owner is cls
    if own and not (q.is_certain and access.receiver):
        return instances.are_related(q, own, cls)
    return instances.may_be(q, access.receiver, cls) if access.receiver else q.is_certain


@query("reflected")
def _reflected(q: Questions, attribute: Attribute) -> Iterator[Access]:
    """The accesses from other classes and functions that compute the name, or take them all."""
    cls, name = attribute.cls, attribute.cls.mangled(attribute.name)
    near, reached = q.classes.near_family(cls), set(_instances(q, cls))
    scopes = (s for module in q.project.texts.having(name) for s in module.scopes_with(name))
    is_quoted = any(name in map(syntax.string_of, scope.index.spelled[name]) for scope in scopes)
    for access, key in _computed_anywhere(q.project):
        own = access.own_class
        if key and scope_of(key).name == "__getattr__" and access.is_read and not own:
            continue  # A proxy passes on only what is read from it, under the same name.
        if not access.receiver or own in near or (own and not q.classes.are_related(own, cls)):
            continue
        if own or access.receiver in reached:
            is_ours = key is None or spelling.may_spell(q, key, name)
        elif key is None:
            is_ours = instances.is_likely(q, access.receiver, cls)
        else:
            is_built = isinstance(key, ast.JoinedStr | ast.BinOp | ast.Call)
            is_ours = is_built and spelling.evidently_spells(q, key, name)
            if is_quoted and not is_ours and instances.is_likely(q, access.receiver, cls):
                is_ours = spelling.may_spell(q, key, name)
        if is_ours:
            yield access


@query("reflected")
def _instances(q: Questions, cls: Class) -> Iterator[ast.AST]:
    """The expressions that instances are seen to reach, from their constructor or from `self`."""
    starts: list[ast.AST | None] = []
    for member in [cls, *q.classes.subclasses(cls)]:
        starts += map(syntax.call_of, search.references(q.names, member, member.name))
    for member in q.classes.family(cls):
        starts += [inner.receiver for inner in member.index.inner if isinstance(inner, Function)]
    return (use.node for start in starts if start for use in q.follow(start) if not use.path)


def _own(q: Questions, cls: Class, name: str, wanted: Wanted | None) -> Iterator[Access]:
    yield from filter(wanted, own_accesses(q.project, cls, name))
    for access, key in _computed_in(q.project, cls):
        if wanted and not wanted(access):
            continue
        if q.is_certain:
            if key is None or spelling.may_spell(q.guess, key, cls.mangled(name)):
                yield access
        elif key and access.is_read and spelling.evidently_spells(q, key, cls.mangled(name)):
            yield access


@query("accesses")
def own_accesses(project: Project, cls: Class, name: str) -> list[Access]:
    """What a class itself does with a name that it spells out: on `self`, or in its body."""
    found = (access for scope in cls.scopes_with(name) for access in _named(scope, name))
    own = [access for access in found if access.own_class is cls]
    return sorted(own, key=lambda access: syntax.start(access.node))


def by_classes(q: Questions, classes: Iterable[Class], name: str) -> list[Access]:
    return [access for cls in classes for access in own_accesses(q.project, cls, name)]


def _named(scope: Scope, name: str) -> Iterator[Access]:
    for node in scope.index.attributes[name]:
        if not syntax.is_declaration(node):
            yield _access_by(node, node.value)
    for binding in scope.index.bindings[name] if isinstance(scope, Class) else []:
        if binding in variables.bindings(scope, name):
            yield Access(How.DEFINE, binding, None, binding)
    for mention in scope.index.spelled[name]:
        if isinstance(mention, ast.alias):
            continue
        found = _reflection(syntax.call_taking(mention) or syntax.parent(mention))
        if found and found[1] is mention:
            if syntax.string_of(mention) == name:
                yield found[0]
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
    return syntax.argument(node, 0) if syntax.last_name(node) in _WHOLESALE else None


def target_at(site: ast.AST) -> tuple[ast.expr | None, str]:
    """Whose attribute `m.name = ...` or a `setattr` stores, and its name if that is spelled out."""
    if found := _reflection(site):
        return found[0].receiver, syntax.string_of(found[1]) or ""
    return syntax.receiver_of(site), syntax.last_name(site)


def _reflections(scope: Scope, word: str) -> Iterator[Reflection]:
    for node in scope.index.mentions(word):
        whole = syntax.call_of(node) or node
        if owner := _namespace_owner(whole):
            outer = syntax.parent(whole)
            keyed = _reflection(syntax.call_of(outer) or outer)
            yield keyed or (Access(How.ESCAPE, whole, owner), None)
        elif found := _reflection(whole):
            yield found


@query("accesses")
def _reflections_on_self(project: Project, cls: Class) -> Iterator[Reflection]:
    for word in (*_BY_NAME, *_WHOLESALE):
        for scope in cls.scopes_with(word):
            yield from (found for found in _reflections(scope, word) if found[0].own_class is cls)


def _reflection(node: ast.AST) -> Reflection | None:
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


@query("accesses")
def _computed_in(project: Project, cls: Class) -> Iterator[Reflection]:
    return filter(_is_computed, _reflections_on_self(project, cls))


def _is_computed(reflection: Reflection) -> bool:
    return syntax.string_of(reflection[1]) is None


def registrations(q: Questions, cls: Class) -> list[Access]:
    """Where a class gives itself attributes under computed names."""
    return [access for access, _ in _computed_in(q.project, cls) if access.is_write]


@query("accesses")
def _computed_anywhere(project: Project) -> Iterator[Reflection]:
    for word in (*_BY_NAME, *_WHOLESALE):
        for scope in (s for module in project.texts.having(word) for s in module.scopes_with(word)):
            yield from filter(_is_computed, _reflections(scope, word))


@query("names")
def assigned_names(project: Project, cls: Class) -> list[str]:
    """The attributes that a class assigns or registers on `self`, under names that it spells."""
    found = {syntax.string_of(key) for a, key in _reflections_on_self(project, cls) if a.value}
    for name, nodes in (each for scope in cls.walk() for each in scope.index.attributes.items()):
        if any(type(node.ctx) is ast.Store and self_class(node.value) is cls for node in nodes):
            found.add(name)
    return sorted(filter(None, found))
