"""Whether what a plain container holds is also registered, and on which module."""

import ast
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from dpfix.analysis.model import accesses, contents, devices, instances, library, reach
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.uses import classify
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
from dpfix.analysis.project.scopes import Class, in_init, in_same_scope, scope_of
from dpfix.analysis.solver import query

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
    near, called = list(q.reads(attribute, Search.NEAR)), set[Path]()
    for path in dict.fromkeys(path for _, path in leaves):
        if any(_shows_a_layer(q, use) for read in near for use in q.follow(read, path)):
            called.add(path)
    if not called and all(leaf.is_argument and leaf.kind is Kind.UNKNOWN for leaf, _ in leaves):
        return
    layers, others = dict[Element, None](), dict[Element, None]()
    for leaf, path in leaves:
        for element in _judged(q, attribute.cls, leaf, path, path in called):
            is_layer = element.owner is not Owner.NOBODY or _is_layer(element.value, path in called)
            (layers if is_layer else others)[element] = None
    if layers and not reach.runs(q, store, Search.NEAR):
        reads = (read for read in q.reads(attribute) if reach.runs(q, read))
        paths = dict.fromkeys(element.path for element in layers)
        if any(_does_work(q, u) for read in reads for path in paths for u in q.follow(read, path)):
            yield Holding(store, tuple(layers), tuple(others))


def _leaves(q: Questions, store: ast.Attribute) -> list[tuple[Value, Path]]:
    values = q.values(store)
    # A helper that gives one module, or else several to unpack, gave the one here.
    lone = {value.via for value in values if value.kind is Kind.MODULE and value.via}
    plain = [value for value in values if value.kind in CONTAINERS]
    found = contents.leaves(q, [v for v in plain if v.kind is not Kind.TUPLE or v.via not in lone])
    for value in values if in_init(store) else ():
        if value.kind is Kind.UNKNOWN and value.is_argument and not value.whole:
            found += [(part, (Inside.ITEM,)) for part in q.parts(value, Inside.ITEM)]
    return [(leaf, path) for leaf, path in found if not leaf.is_none]


def _may_be_layer(value: Value) -> bool:
    is_traceable = value.whole or value.path or isinstance(value.node, ast.Call | ast.arg)
    return value.is_layer or (value.kind is Kind.UNKNOWN and bool(is_traceable))


def _is_layer(value: Value, is_called: bool) -> bool:
    is_made = value.kind is Kind.UNKNOWN and isinstance(value.node, ast.Call) and not value.whole
    return value.is_layer or (is_made and is_called and not value.path)


def _is_wrapped_later(q: Questions, attribute: Attribute, store: ast.Attribute) -> bool:
    """`self.xs = nn.ModuleList(self.xs)`, here or in a subclass or a later method."""
    for other in q.writes(attribute, Search.NEAR):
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
        is_fed = (devices.is_on_replica(q, node) for node in syntax.arguments(use.at))
        return (use.how is How.CALL or any(is_fed)) and reach.runs(q, use.at)
    inner = syntax.attribute_on(use.at) if use.how is How.ATTRIBUTE else None
    return use.how is How.VISIT or bool({use.name, inner and inner.attr} & library.WEIGHTS)


def _does_work(q: Questions, use: Use) -> bool:
    """Whether a use needs the replica's own layer, as counting it or reading a setting does not."""
    if use.how is How.ATTRIBUTE:
        if use.name in library.WEIGHTS or has(q.values(use.at), Kind.MODULE, Kind.METHOD, *TENSORS):
            return True
        return bool(syntax.attribute_on(use.at)) and _does_work(q, classify(q, use.at))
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
    if leaf.path and (wholes := q.given(Value(Kind.UNKNOWN, leaf.node))):
        is_plain = has([*wholes, *q.values(leaf.node)], *CONTAINERS)
        if not is_plain or only(wholes, Kind.MODULE, Kind.CONSTANT):
            return  # Nothing says that the callers pass a plain container.
    for given, inner in contents.leaves(q, q.given(leaf)):
        home = scope_of(given.whole.node if given.whole else given.site).owner
        is_owned = home and owner_of(q, given, home, is_called) is not Owner.NOBODY
        if (given.is_self or is_owned) and _may_be_layer(given):
            yield Element(given, path + inner, Owner.ANOTHER)
        elif not given.is_none:
            yield Element(leaf if given.is_argument else given, path + inner, Owner.NOBODY)


def owner_of(q: Questions, value: Value, cls: Class, is_called: bool = True) -> Owner:
    """Which module registers a value. One of unknown kind counts if it is called."""
    if not (value.is_layer or value.kind in (Kind.BUFFER, Kind.UNKNOWN)):
        return Owner.NOBODY
    if value.is_self:
        return Owner.ANOTHER
    homes = list(_homes(q, value))
    if value.kind is Kind.UNKNOWN and (value.is_argument or not is_called) and homes:
        may_be_module = is_called and not only(q.given(value), Kind.FUNCTION)
        homes = [(c, use) for c, use in homes if use and (may_be_module or use.how is How.REGISTER)]
    if any(instances.are_related(q, home, cls) for home, _ in homes):
        return Owner.ITSELF
    return Owner.ANOTHER if homes else Owner.NOBODY


@query("ownership")
def _homes(q: Questions, value: Value) -> Iterator[tuple[Class, Use | None]]:
    """The classes under whose `self` a value ends up, each with the use that puts it there."""
    if value.is_self and isinstance(value.ref, Class) and value.kind is Kind.MODULE:
        yield value.ref, None
    if value.whole:
        yield from ((home, None) for home, _ in _homes(q, value.whole))
    if not (value.is_self or value.is_member):
        for use in q.follow(value.node, value.path, value.via):
            yield from ((home, use) for each in _keepers(q, use) for home, _ in _homes(q, each))


def _keepers(q: Questions, use: Use) -> list[Value]:
    """The modules that a use makes the value a child of."""
    at, receiver = use.at, None
    if use.how is How.STORE and not use.path:
        receiver, _ = accesses.target_at(at)
    elif use.how is How.REGISTER and (call := q.library_call(at)):
        receiver = call.node if call.gives is Kind.MODULE else call.operands[0]
    elif use.how is How.REGISTER and isinstance(at, ast.Subscript):
        receiver = at.value
    owners = list(q.values(receiver)) if receiver else []
    if not use.calls:
        return owners
    if any(owner.is_self or owner.is_member for owner in owners):
        # Inside a constructor or method that the value was passed to, `self` is that call's object.
        made = [v for c in use.calls for v in q.values(c) if v.kind is Kind.MODULE and v.node is c]
        return made[-1:] or owners
    owners = [owner._replace(via=use.calls) if owner.node is at else owner for owner in owners]
    return [given for owner in owners for given in q.given(owner)]


def is_sometimes_loose(q: Questions, value: Value) -> bool:
    """Whether a layer that a container holds may be left out, or replaced, as it is registered."""
    sites = {use.at: use for _, use in _homes(q, value) if use}
    if value.whole or len(sites) != 1:
        return False
    site, use = sites.popitem()
    is_late = in_same_scope(site, value.site) and syntax.end(site) < syntax.start(value.site)
    sources = set(variables.sources(use.node)).difference(variables.sources(value.site))
    tests = [test for node in sources if isinstance(node, ast.comprehension) for test in node.ifs]
    extra = {test for test in [*tests, *syntax.conditions(site)] if not _holds_for_layers(test)}
    extra.difference_update(syntax.conditions(value.site))
    names = [target for target in syntax.targets_of(value.site) if isinstance(target, ast.Name)]
    added = [u for name in names for u in variables.uses(name) if classify(q, u).how is How.ADD]
    is_skipped = extra and not any(extra <= set(syntax.conditions(node)) for node in added)
    is_sliced = any(isinstance(node, ast.Slice) for node in sources)
    return bool(is_late or is_skipped or is_sliced or _reuses_its_name(site))


def _holds_for_layers(test: ast.expr) -> bool:
    if isinstance(test, ast.Compare):
        return syntax.is_none(test.comparators[0])
    kind = syntax.argument(test, 1) if syntax.last_name(test) == "isinstance" else None
    return kind is not None and syntax.last_name(kind) in ("Module", "Parameter")


def _reuses_its_name(site: ast.AST) -> bool:
    """`add_module(name, layer)` in a loop that the name does not depend on."""
    key = syntax.argument(site, int(syntax.last_name(site) == "setattr"), "name")
    if not key or syntax.last_name(site) not in ("add_module", "register_parameter", "setattr"):
        return False
    nodes = variables.sources(key)
    bindings = [binding for node in nodes for binding in variables.definitions(node)]
    is_counted = "len" in map(syntax.last_name, nodes) or any(map(syntax.is_augmented, bindings))
    loops = {syntax.statement_of(binding) for binding in bindings}
    return not is_counted and any(
        isinstance(n, ast.For) and n not in loops for n in syntax.loops(site)
    )
