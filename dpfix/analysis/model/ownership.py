"""Whether what a plain container holds is also registered, and on which module."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from dpfix.analysis.model import accesses, callees, contents, devices, instances, reach
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    TENSORS,
    Attribute,
    How,
    Inside,
    Kind,
    Path,
    Search,
    Use,
    Value,
    has,
    only,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, scope_of
from dpfix.analysis.solver import query

_LAYERS = (Kind.MODULE, Kind.PARAMETER)
_WORKS = (How.CALL, How.OPERAND, How.VISIT, How.REGISTER, How.ESCAPE, How.RETURN, How.WRAP)


class Owner(Enum):
    ITSELF = auto()
    """The module that keeps the container."""
    ANOTHER = auto()
    NOBODY = auto()


class Element(NamedTuple):
    value: Value
    path: Path
    owner: Owner


class Holding(NamedTuple):
    """A plain container in an attribute, which code on a replica takes layers out of."""

    store: ast.Attribute
    layers: tuple[Element, ...]
    others: tuple[Element, ...]
    """Everything else but `None`."""

    def owned_by(self, owner: Owner) -> list[Value]:
        return [each.value for each in self.layers if each.owner is owner]


@query("ownership")
def holdings(q: Questions, attribute: Attribute, store: ast.Attribute) -> Iterator[Holding]:
    leaves = _leaves(q, store)
    if not any(_may_be_layer(leaf) for leaf, _ in leaves) or _is_wrapped_later(q, attribute, store):
        return
    paths = list(dict.fromkeys(path for _, path in leaves))
    near = [a.node for a in q.accesses(attribute, Search.NEAR) if a.is_read]
    called = {p for p in paths if any(_shows_a_layer(q, u) for r in near for u in q.follow(r, p))}
    if not called and all(leaf.is_argument and leaf.kind is Kind.UNKNOWN for leaf, _ in leaves):
        return
    layers, others = [], []
    for leaf, path in leaves:
        for element in _judged(q, attribute.cls, leaf, path, path in called):
            is_layer = element.owner is not Owner.NOBODY or _is_layer(element.value, path in called)
            (layers if is_layer else others).append(element)
    if layers and not reach.runs(q, store, Search.NEAR):
        reads = (a.node for a in q.accesses(attribute, Search.PROJECT) if a.is_read)
        paths = list(dict.fromkeys(element.path for element in layers))
        if any(
            _does_work(q, u)
            for r in reads
            if reach.runs(q, r)
            for p in paths
            for u in q.follow(r, p)
        ):
            yield Holding(store, tuple(dict.fromkeys(layers)), tuple(dict.fromkeys(others)))


def _leaves(q: Questions, store: ast.Attribute) -> list[tuple[Value, Path]]:
    values = q.values(store)
    # A helper that gives one module, or else several to unpack, gave the one here.
    lone = {value.via for value in values if value.kind is Kind.MODULE and value.via}
    plain = [
        v for v in values if v.kind in CONTAINERS and not (v.kind is Kind.TUPLE and v.via in lone)
    ]
    found = contents.leaves(q, plain)
    for value in values if scope_of(store).name == "__init__" else ():
        if value.kind is Kind.UNKNOWN and value.is_argument and not value.whole:
            found += [(part, (Inside.ITEM,)) for part in q.parts(value, Inside.ITEM)]
    return [(leaf, path) for leaf, path in found if not leaf.is_none]


def _may_be_layer(value: Value) -> bool:
    is_traceable = value.whole or value.path or isinstance(value.node, ast.Call | ast.arg)
    return value.kind in _LAYERS or (value.kind is Kind.UNKNOWN and bool(is_traceable))


def _is_layer(value: Value, is_called: bool) -> bool:
    is_made = value.kind is Kind.UNKNOWN and isinstance(value.node, ast.Call) and not value.whole
    return value.kind in _LAYERS or (is_made and is_called and not value.path)


def _is_wrapped_later(q: Questions, attribute: Attribute, store: ast.Attribute) -> bool:
    """`self.xs = nn.ModuleList(self.xs)`, here or in a subclass or a later method."""
    for other in q.accesses(attribute, Search.NEAR):
        value = syntax.value_of(other.node) if other.how is How.ASSIGN else None
        if value and other.node is not store and has(q.values(value), Kind.MODULE):
            reads = [n for n in variables.sources(value) if getattr(n, "attr", None) == store.attr]
            is_here = scope_of(other.node) is scope_of(store)
            if any(not is_here or store in variables.reaching(f".{store.attr}", n) for n in reads):
                return True
    return False


def _shows_a_layer(q: Questions, use: Use) -> bool:
    """Whether an element is called on a tensor, or has a weight."""
    if isinstance(use.at, ast.Call) and use.how in (How.CALL, How.METHOD) and not use.path:
        is_fed = use.how is How.CALL or any(
            devices.is_on_replica(q, n) for n in syntax.arguments(use.at)
        )
        return is_fed and reach.runs(q, use.at)
    inner = syntax.attribute_on(use.at) if use.how is How.ATTRIBUTE else None
    return use.how is How.VISIT or {use.name, inner and inner.attr} & {"weight", "bias"} != set()


def _does_work(q: Questions, use: Use) -> bool:
    """Whether a use needs the replica's own layer, as counting it or reading a setting does not."""
    if use.how is How.ATTRIBUTE:
        values = q.values(use.at)
        is_part = has(values, Kind.MODULE, Kind.METHOD, *TENSORS) or use.name in ("weight", "bias")
        return is_part or (
            syntax.attribute_on(use.at) is not None
            and any(_does_work(q, u) for u in q.follow(use.at) if u.node is use.at)
        )
    if use.how is How.METHOD:
        return not only(q.values(use.at), Kind.CONSTANT)
    if use.how is How.COMPARE:  # `layer in self.taps` is silently false for a replica's layer.
        return isinstance(use.at, ast.Compare) and has(q.values(use.at.left), Kind.MODULE)
    return use.how in _WORKS or use.how is How.INDEX


def _judged(
    q: Questions, cls: Class, leaf: Value, path: Path, is_called: bool
) -> Iterator[Element]:
    owner = owner_of(q, leaf, cls, is_called)
    if owner is not Owner.NOBODY or not leaf.is_argument:
        yield Element(leaf, path, owner)
        return
    wholes = q.given(Value(Kind.UNKNOWN, leaf.node)) if leaf.path else ()
    if (
        (wholes
        and not has([*wholes, *q.values(leaf.node)], *CONTAINERS))
        or only(wholes, Kind.MODULE, Kind.CONSTANT)
    ):
        return  # Nothing says that the callers pass a plain container.
    for given, inner in contents.leaves(q, q.given(leaf)):
        home = scope_of(
            given.whole.node if given.whole else next(iter(given.via), given.node)
        ).owner
        is_theirs = given.is_self or (
            home and owner_of(q, given, home, is_called) is not Owner.NOBODY
        )
        if is_theirs and _may_be_layer(given):
            yield Element(given, path + inner, Owner.ANOTHER)
        elif not given.is_none:
            yield Element(leaf if given.is_argument else given, path + inner, Owner.NOBODY)


def owner_of(q: Questions, value: Value, cls: Class, is_called: bool = True) -> Owner:
    """Which module registers a value. One of unknown kind counts if it is called."""
    if value.kind not in (*_LAYERS, Kind.BUFFER, Kind.UNKNOWN):
        return Owner.NOBODY
    is_sure = value.kind is not Kind.UNKNOWN or (is_called and not value.is_argument)
    homes = [
        home
        for home, use in _homes(q, value)
        if is_sure
        or (
            use
            and (use.how is How.REGISTER or (is_called and not only(q.given(value), Kind.FUNCTION)))
        )
    ]
    if value.is_self or not homes:
        return Owner.ANOTHER if value.is_self else Owner.NOBODY
    return (
        Owner.ITSELF
        if any(instances.are_related(q, home, cls) for home in homes)
        else Owner.ANOTHER
    )


@query("ownership")
def _homes(q: Questions, value: Value) -> Iterator[tuple[Class, Use | None]]:
    """The classes under whose `self` a value ends up, each with the use that puts it there."""
    if value.is_self:
        yield from (
            [(value.ref, None)]
            if isinstance(value.ref, Class) and value.kind is Kind.MODULE
            else []
        )
        return
    if value.whole:
        yield from ((home, None) for home, _ in _homes(q, value.whole))
        if value.is_member:
            return
    for use in q.follow(value.node, value.path, value.via):
        for keeper in _keepers(q, use):
            yield from ((home, use) for home, _ in _homes(q, keeper))


def _keepers(q: Questions, use: Use) -> list[Value]:
    """The modules that a use makes the value a child of."""
    at = use.at
    if use.how is How.STORE and not use.path:
        reflected = accesses.reflection_at(at)
        receiver = reflected[0].receiver if reflected else getattr(at, "value", None)
    elif use.how is How.REGISTER:
        signature = callees.signature_of(q, at) if isinstance(at, ast.Call) else None
        if signature and isinstance(at, ast.Call):
            receiver = at if signature.gives is Kind.MODULE else callees.operands(at, signature)[0]
        else:
            receiver = getattr(at, "value", None)
    else:
        return []
    owners = list(q.values(receiver)) if receiver else []
    if use.calls and any(owner.is_self or owner.is_member for owner in owners):
        # Inside a constructor or method that the value was passed to, `self` is that call's object.
        made = [
            v
            for call in use.calls
            for v in q.values(call)
            if v.kind is Kind.MODULE and v.node is call
        ]
        return made[-1:] or owners
    if use.calls:
        owners = [owner._replace(via=use.calls) if owner.node is at else owner for owner in owners]
        return [given for owner in owners for given in q.given(owner)]
    return owners


def is_sometimes_loose(q: Questions, element: Element) -> bool:
    """Whether a condition may keep a layer that the container holds from being registered."""
    value = element.value
    sites = {use.at for _, use in _homes(q, value) if use}
    if value.whole or len(sites) != 1:
        return False
    made = set(syntax.conditions(next(iter(value.via), value.node)))
    extra = {t for t in syntax.conditions(sites.pop()) if t not in made and not _is_type_test(t)}
    added = (
        n
        for n in _reads_of(next(iter(value.via), value.node))
        if syntax.last_name(syntax.call_taking(n) or n) in ("append", "insert")
    )
    return bool(extra) and not any(extra <= set(syntax.conditions(node)) for node in added)


def _is_type_test(test: ast.expr) -> bool:
    is_none_test = isinstance(test, ast.Compare) and syntax.is_none(test.comparators[0])
    return is_none_test or syntax.last_name(test) == "isinstance"


def _reads_of(made: ast.AST) -> list[ast.Name]:
    names = [target for target in syntax.targets_of(made) if isinstance(target, ast.Name)]
    return [use for name in names for use in variables.uses(name)]
