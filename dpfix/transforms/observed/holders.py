"""Forms for the attribute in which a run has found a stale value."""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from dpfix.analysis.model.accesses import assigned_names
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.ownership import Element, Holding, Owner
from dpfix.analysis.model.vocabulary import Attribute, How, Inside, Kind, Use, Value
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, file_of
from dpfix.findings import Fix
from dpfix.observations import Held, Holder, Observation
from dpfix.transforms import fixed_device, module_container
from dpfix.transforms.form import Form, account, needed, require, where
from dpfix.transforms.shared import caches, loose_layers, moving, objects, originals, per_replica
from dpfix.transforms.shared.containers import Container

_COPY = "a replica's own copy"


class Stale(NamedTuple):
    attribute: Attribute
    holder: Holder
    is_on_host: bool


def forms_for(seen: Observation) -> tuple[list[Form[Any]], list[Form[Any]]]:
    """Those to try before a move at the operation that failed, and those to try after it."""
    if not (holder := seen.holder) or seen.rule in ("moved-parameter", "shared-state"):
        return [], []
    is_direct = not (holder.objects or holder.has_callable)
    natural = {
        Held.TENSOR: [MOVE] * is_direct,
        Held.DEVICE: [FOLLOW, BARE_CUDA] * is_direct,
        Held.LOOSE_LAYER: [REGISTER],
    }.get(holder.value, [])
    # A copy would leave loose layers untrained. What is on the host fails on one GPU too.
    if seen.is_on_host or holder.value is Held.LOOSE_LAYER:
        return natural, []
    return [*natural, FOR_OTHER_USES], [PER_REPLICA]


def attribute_of(facts: Facts, seen: Observation, place: tuple[int, ...]) -> tuple[ast.AST, Stale]:
    """The class to change is the one that assigns the attribute, or else the module's own."""
    assert seen.holder
    _, name = seen.holder.classes[place[0]]
    classes = [s for s in facts.module.walk() if isinstance(s, Class) and s.name == name]
    cls = needed(classes, f"`{name}` is made in a way that dpfix cannot follow")[-1]

    def spelled(owner: Class) -> str | None:
        names = assigned_names(facts.project, owner)
        return next(
            (n for n in names if seen.holder and owner.mangled(n) == seen.holder.name), None
        )

    require(spelled(cls) or not any(map(spelled, facts.classes.lineage(cls))), "")
    require(spelled(cls) or not place[0], "")
    attribute = Attribute(cls, spelled(cls) or seen.holder.name)
    sites = [*facts.own_stores(attribute), *facts.replica_reads(attribute)]
    site = next((node for node in sites if facts.is_here(node)), cls.node)
    return site, Stale(attribute, seen.holder, seen.is_on_host)


def _journey(facts: Facts, stale: Stale) -> list[Use]:
    reads = facts.replica_reads(stale.attribute)
    path = tuple(Inside.VALUE if is_dict else Inside.ITEM for is_dict in stale.holder.dicts)
    return [u for read in reads for u in facts.journey(read, path, is_fixed=not stale.is_on_host)]


def _move(facts: Facts, stale: Stale) -> Fix:
    uses = list(dict.fromkeys(_journey(facts, stale)))
    journey = moving.Journey(stale.attribute.name, uses, stale.is_on_host, is_seen=True)
    return moving.MOVE.plan(facts, journey)


def _fixed(facts: Facts, stale: Stale) -> fixed_device.Fixed:
    reads = [read for read in facts.replica_reads(stale.attribute) if isinstance(read, ast.expr)]
    return fixed_device.Fixed(reads, stale.attribute)


def _container(facts: Facts, stale: Stale) -> Container:
    container = Container(stale.attribute, [], is_seen=True)
    found = loose_layers.elements(facts, container)
    layers = tuple(Element(value, path, Owner.NOBODY) for value, path in found if value.is_layer)
    stores = facts.final_stores(stale.attribute)
    return container._replace(holdings=[Holding(store, layers, ()) for store in stores])


def _register(facts: Facts, stale: Stale) -> Fix:
    container = _container(facts, stale)
    require(len(container.holdings) == 1, "no one place assigns it")
    return module_container.BY_NAME.plan(facts, container)


def _per_replica(facts: Facts, stale: Stale) -> Fix:
    attribute, holder, _ = stale
    for read in facts.replica_reads(attribute) if holder.value is Held.DEVICE else ():
        for use in facts.follow(read):
            is_shared = facts.moves_a_module(use.at) and use.how is How.PLACE
            require(not is_shared, f"{where(use.at)} moves a module while the model runs")
    values = (value for store in facts.own_stores(attribute) for value in facts.values(store))
    originals.check_layers(facts, [leaf for leaf, _ in facts.leaves(values) if leaf.is_layer])
    for cls in (cls for name in holder.objects for cls in _classes_named(facts, name)):
        _check_may_be_copied(facts, cls)
    converter, arguments = _converter(holder)
    edits = per_replica.decorate(facts, attribute, converter, "_per_replica", arguments)
    return Fix(f"give each replica its own `{attribute.name}`", tuple(edits))


def _for_other_uses(facts: Facts, stale: Stale) -> Fix:
    """A move is far less code, and does as well if the run has seen every read fail."""
    alike = (each for each in facts.settings.observations if each.holder == stale.holder)
    failed = {step.position[:2] for each in alike for step in each.steps[:1]}
    statements = map(syntax.statement_of, facts.replica_reads(stale.attribute))
    spans = [(file_of(s).path, range(s.lineno, syntax.end(s)[0] + 1)) for s in statements]
    is_seen = (any(at == path and line in lines for at, line in failed) for path, lines in spans)
    require(not (spans and all(is_seen)), "a move may do")
    return PER_REPLICA.plan(facts, stale)


def _check_may_be_copied(facts: Facts, cls: Class) -> None:
    helper = Value(Kind.OBJECT, cls.node, cls)
    objects.check_methods(facts, cls)
    for write in objects.changes(facts, helper):
        caches.check_is_made_again(facts, write)
    for field in objects.fields(facts, helper):
        account(per_replica.container_uses(facts, field), per_replica.READS_A_COPY, _COPY)


def _converter(holder: Holder) -> tuple[str, str]:
    """The least helper that reaches the value, and its arguments."""
    if (
        not holder.objects
        and holder.value is Held.OWN_LAYER
        and (holder.dicts or holder.has_callable)
    ):
        return "_rebind" * holder.has_callable, ""
    if not (holder.objects or holder.has_callable) and holder.value in (Held.TENSOR, Held.DEVICE):
        return "_move" if holder.value is Held.TENSOR else "_follow", ""
    names = ", ".join(f'"{name}"' for name in dict.fromkeys(holder.objects))
    return "_copier", f"({names})"


def _classes_named(facts: Facts, name: str) -> Iterator[Class]:
    for module in facts.project.texts.having(name):
        for scope in module.scopes_with(name):
            yield from (s for s in scope.index.inner if isinstance(s, Class) and s.name == name)


def _copied_uses(facts: Facts, stale: Stale) -> Iterator[Use]:
    yield from per_replica.container_uses(facts, stale.attribute)
    if stale.holder.value is Held.TENSOR and not stale.holder.objects:
        yield from _journey(facts, stale)


def _adapted(form: Form[fixed_device.Fixed]) -> Form[Stale]:
    def build(facts: Facts, stale: Stale) -> Fix:
        return form.plan(facts, _fixed(facts, stale))

    return Form(form.name, build, is_inert=form.is_inert)


MOVE = Form("a move", _move, is_inert=True)
FOLLOW, BARE_CUDA = _adapted(fixed_device.FOLLOW), _adapted(fixed_device.BARE_CUDA)
FOR_OTHER_USES = Form(_COPY, _for_other_uses, is_inert=True)
REGISTER = Form("registering its elements", _register)
PER_REPLICA = Form(_COPY, _per_replica, _copied_uses, per_replica.READS_A_COPY, is_inert=True)
