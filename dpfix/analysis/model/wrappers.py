"""Which values may be an `nn.DataParallel`, what is done with them, and which models they wrap."""

import ast
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from dpfix.analysis.model import callers, holders, instances, library, reach
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import How, Kind, Search, Use, Value, classes_of
from dpfix.analysis.project import conditions, search, syntax, variables
from dpfix.analysis.project.scopes import (
    Class,
    Function,
    Scope,
    in_same_scope,
    own_name,
    scope_for,
    scope_of,
)
from dpfix.analysis.solver import query

_TYPE_TESTS = ("isinstance", "hasattr", "type", "__class__", "module")
_SET_BY_NAME = ("setattr", "add_module", "register_module", "register_buffer", "register_parameter")
_MOST_PARTS = 300


class Wrapper(NamedTuple):
    call: ast.Call
    own_class: Class | None
    """The project's subclass of the wrapper, if it makes one."""

    @property
    def given(self) -> ast.expr | None:
        return syntax.argument(self.call, 0, "module")


@query("wrappers")
def wrappers(q: Questions) -> Iterator[Wrapper]:
    """Each call in the project that makes one."""
    for mention in search.calls_of(q.names, library.WRAPPER):
        whole = syntax.whole_expression(mention)
        if call := syntax.call_of(mention):
            yield Wrapper(call, None)
        elif syntax.field_of(whole) == "bases":
            base = scope_for(syntax.parent(whole))
            for cls in [base, *q.classes.subclasses(base)] if isinstance(base, Class) else []:
                calls = map(syntax.call_of, callers.class_mentions(q, cls, Search.PROJECT))
                yield from (Wrapper(call, cls) for call in calls if call)


def defines(q: Questions, wrapper: Wrapper, name: str) -> bool:
    """Whether a subclass of the wrapper has a member."""
    lineage = q.classes.lineage(wrapper.own_class) if wrapper.own_class else ()
    return any(c.index.bindings[name] or c.attributes(name) for c in lineage)


def overrides(q: Questions, wrapper: Wrapper, *names: str) -> bool:
    return any(q.classes.method(wrapper.own_class, n) for n in names if wrapper.own_class)


@query("wrappers")
def wrapper_uses(q: Questions) -> Iterator[tuple[Wrapper, Use]]:
    """What the project does with a wrapper, where it has not made sure that it has none."""
    for wrapper in wrappers(q):
        uses = q.follow(wrapper.call, admits=partial(_may_reach, q, wrapper))
        yield from ((wrapper, use) for use in uses if not use.path)


def is_given_by_name(q: Questions, wrapper: Wrapper, name: str) -> bool:
    """Whether `setattr`, `add_module` or their like may put a name on the wrapper itself."""
    uses = (use for each, use in wrapper_uses(q) if each == wrapper and use.how is How.MUTATE)
    calls = (use for use in uses if use.name in _SET_BY_NAME)
    keys = (syntax.argument(use.at, int(use.name == "setattr"), "name") for use in calls)
    return any(syntax.string_of(key) in (None, name) for key in keys)


def wrapper_calls(q: Questions) -> Iterator[tuple[Wrapper, ast.Call]]:
    """The calls whose results are gathered in the usual way."""
    for wrapper, use in wrapper_uses(q):
        if use.how is How.CALL and isinstance(use.at, ast.Call):
            ids = syntax.argument(wrapper.call, 1, "device_ids")
            listed = getattr(ids, "elts", [])
            has_one_gpu = len(listed) == 1 and not syntax.has_star(listed)
            if not (has_one_gpu or overrides(q, wrapper, "forward", "gather", "__call__")):
                yield wrapper, use.at


def _may_reach(q: Questions, wrapper: Wrapper, source: ast.AST, read: ast.AST) -> bool:
    if not (isinstance(read, ast.Name | ast.Attribute) and syntax.is_load(read)):
        return True
    if _is_told_apart(wrapper, read) or any(map(_unwraps, _stores_seen_by(read))):
        return False
    is_stored = isinstance(source, ast.Attribute) and syntax.is_store(source)
    return not is_stored or _sees(q, read, source)


def _sees(q: Questions, read: ast.expr, store: Any) -> bool:
    """Whether a read of an attribute is of the same object as a store, and comes after it."""
    if in_same_scope(store, read) and syntax.same(store, read):
        is_own = store in variables.stores_seen_by(read)
        return is_own if own_name(read) else syntax.end(syntax.parent(store)) <= syntax.start(read)
    if own_name(store) and own_name(read):
        return _runs_after(q, scope_of(read), store)
    owners = classes_of(q.origins(store.value))
    is_alike = any(instances.is_evident(q, syntax.receiver_of(read) or read, c) for c in owners)
    # Another script has another object, and a constructor is done before an outsider's store.
    return is_alike and (bool(own_name(store)) or (bool(own_name(read)) and reach.runs(q, read)))


def _stores_seen_by(read: ast.AST) -> list[ast.AST]:
    own = filter(None, variables.stores_seen_by(read)) if own_name(read) else ()
    return [*own, *variables.definitions(read)]


def _unwraps(store: ast.AST) -> bool:
    """`model = model.module`, which some condition guards if the wrapper gets past it."""
    value = syntax.value_of(store) if syntax.is_store(store) else None
    return any(is_inside_of(node, store) for node in syntax.walk(value)) if value else False


def is_inside_of(node: ast.AST, wrapper: ast.AST) -> bool:
    is_module = isinstance(node, ast.Attribute) and node.attr == "module"
    return is_module and syntax.same(syntax.receiver_of(node) or node, wrapper)


def _is_told_apart(wrapper: Wrapper, read: ast.expr) -> bool:
    """Whether a read stands where the code has a bare model: it has another arm for the wrapper."""
    if conditions.contradict(wrapper.call, read):
        return True
    choices = list(syntax.branches(read).items())
    exits = [s for s in scope_of(read).index.returns if syntax.is_before(s, read)]
    choices += [(outer, "") for each in exits for outer in syntax.branches(each)]
    for outer, arm in choices:
        test = getattr(outer, "test", None)
        if not (test or hasattr(outer, "handlers")) or isinstance(outer, ast.While):
            continue
        own = [n for n in syntax.walk(outer) if is_inside_of(n, read)]
        arms = {syntax.branches(node).get(outer) for node in own}
        if arm not in arms and (arms or (test and _asks_its_type(test, read))):
            return True
    return False


def _asks_its_type(test: ast.expr, read: ast.expr) -> bool:
    asked = (n for n in syntax.walk(test) if syntax.last_name(n) in _TYPE_TESTS)
    return any(syntax.same(each, read) for node in asked for each in syntax.operands(node))


def _runs_after(q: Questions, scope: Scope, store: ast.Attribute, depth: int = 4) -> bool:
    """Whether a method may run while an attribute holds what one store has put there."""
    calls = q.calls(scope, Search.NEAR) if isinstance(scope, Function) and depth else ()
    sites = [use.at for use, callee in calls if callee and own_name(use.node)]
    if not sites:  # Other code calls it, at a time when a passing wrapper is gone again.
        owner, is_built_later = scope_of(store).owner, getattr(scope, "name", "") == "__init__"
        stores = owner.attributes(store.attr) if owner else []
        return not is_built_later and not any(map(_unwraps, stores))
    return any(
        _is_in_place(store, site)
        if in_same_scope(site, store)
        else _runs_after(q, scope_of(site), store, depth - 1)
        for site in sites
    )


def _is_in_place(store: ast.Attribute, site: ast.AST) -> bool:
    stores = variables.reaching(f".{store.attr}", site)
    return store in stores and not any(map(_unwraps, filter(None, stores)))


def is_wrapper(q: Questions, value: Value) -> bool:
    bases = q.classes.outside_bases(value.ref) if isinstance(value.ref, Class) else [value.dotted]
    return value.kind is Kind.MODULE and library.WRAPPER in bases


@query("wrappers")
def models_in(q: Questions, node: ast.AST) -> Iterator[Value]:
    """The modules that an expression may give, with a wrapper replaced by what it wraps."""
    if isinstance(node, ast.Attribute) and node.attr == "module":
        yield from models_in(q, node.value)
    for value in q.origins(node):
        if is_wrapper(q, value):
            given = syntax.argument(value.node, 0, "module")
            yield from models_in(q, given) if given else ()
        elif value.kind is Kind.MODULE:
            yield value
        elif isinstance(value.node, ast.Attribute) and value.node.attr == "module":
            yield from models_in(q, value.node.value)


def wrapped_classes(q: Questions, wrapper: Wrapper) -> list[Class]:
    return classes_of(models_in(q, wrapper.given)) if wrapper.given else []


@query("wrappers")
def wrapped_parts(q: Questions, wrapper: Wrapper) -> Iterator[Value]:
    """The modules at any depth below the one that is wrapped."""
    found = list(models_in(q, wrapper.given)) if wrapper.given else []
    for module in found:
        for child in holders.given_children(q, module):
            is_new = all((child.ref, child.node) != (each.ref, each.node) for each in found)
            if child.kind is Kind.MODULE and not child.is_self and is_new:
                found += [child] * (len(found) < _MOST_PARTS)
                yield child
