"""A helper object in an attribute, and the form that gives each replica a copy of it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model.accesses import assigned_names
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.instances import is_evident, is_instance
from dpfix.analysis.model.members import attribute_values
from dpfix.analysis.model.ownership import Owner
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Use, Value, classes_of
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, Function
from dpfix.findings import Fix
from dpfix.transforms.form import Form, account, brief, needed, require
from dpfix.transforms.shared import caches, callables, originals, per_replica


class Kept(NamedTuple):
    attribute: Attribute
    stores: list[ast.Attribute]


def helpers_in(facts: Facts, store: ast.Attribute) -> list[Value]:
    """The objects of the project's classes that a store makes, and that are no Modules."""
    leaves = (leaf for leaf, _ in facts.leaves(facts.values(store)))
    return [v for v in leaves if v.kind is Kind.OBJECT and isinstance(v.node, ast.Call)]


def fields(facts: Facts, helper: Value) -> Iterator[Attribute]:
    for cls in (each for own in classes_of([helper]) for each in facts.classes.lineage(own)):
        yield from (Attribute(cls, name) for name in assigned_names(facts.project, cls))


def changes(facts: Facts, helper: Value) -> Iterator[ast.AST]:
    """Where code on a replica assigns an attribute of a helper."""
    for field in fields(facts, helper):
        for write in facts.writes(field):
            if write.receiver and is_evident(facts, write.receiver, field.cls):
                yield from [write.node] if facts.runs(write.node) else []


def _copy(facts: Facts, kept: Kept) -> Fix:
    attribute, stores = kept
    for store in stores:
        per_replica.check_is_copied(facts, facts.values(store))
        for helper, _ in facts.leaves(facts.values(store)):
            if helper.is_none:
                continue
            _check_is_plain(facts, helper)
            _check_keeps_only_own(facts, attribute, helper)
            for write in changes(facts, helper):
                caches.check_is_made_again(facts, write)
    edits = per_replica.decorate(facts, attribute, "_copy")
    return Fix(f"give each replica its own copy of the object in `{attribute.name}`", tuple(edits))


def _check_is_plain(facts: Facts, helper: Value) -> None:
    classes = classes_of([helper]) if helper.kind is Kind.OBJECT else []
    (cls,) = needed(classes, f"`{brief(helper.node)}` is no object of a class in sight")
    for member in facts.classes.lineage(cls):
        bases = [base for base in facts.classes.bases(member) if isinstance(base, str)]
        require(set(bases) <= {"builtins.object"}, f"a `{member.name}` cannot simply be copied")
    check_methods(facts, cls)


def check_methods(facts: Facts, cls: Class) -> None:
    """They must work as well on a copy that has a replica's layers."""
    for member in facts.classes.lineage(cls):
        is_special = {"__slots__", "__del__"} & member.index.bindings.keys()
        require(not is_special, f"a `{member.name}` cannot simply be copied")
    methods = (scope for c in facts.classes.lineage(cls) for scope in c.index.inner)
    running = [m for m in methods if isinstance(m, Function) and facts.runs(m.node.args)]
    originals.check_functions(facts, running)


def _check_keeps_only_own(facts: Facts, attribute: Attribute, helper: Value) -> None:
    """The copy gets the replica's layers and tensors, but shares all else."""
    for field in fields(facts, helper):
        values = [g for v in attribute_values(facts, field) for g in facts.given(v)]
        for value, _ in facts.leaves(values):
            is_layer = value.is_layer and not value.is_self and facts.holds_tensors(value)
            is_own = not is_layer or facts.owner_of(value, attribute.cls) is Owner.ITSELF
            is_lent = callables.is_bound(facts, value) or (
                value.is_self and not is_instance(facts, value, attribute.cls)
            )
            require(is_own and not is_lent, f"`{field}` keeps what a replica has no copy of")
        for inner in (
            v for v, _ in facts.leaves(values) if v.kind is Kind.OBJECT and classes_of([v])
        ):
            has_tensors = facts.holds_tensors(inner._replace(kind=Kind.MODULE))
            require(not has_tensors, f"`{field}` is another object with tensors in it")
        keeps = per_replica.READS_A_COPY - {How.PLACE}  # A device stays what it is.
        for read in facts.replica_reads(field):
            account(facts.follow(read), keeps, "a replica's own copy")
    assert isinstance(helper.node, ast.Call)
    for argument in syntax.arguments(helper.node):
        per_replica.check_stays_registered(facts, attribute.cls, argument)


def _uses(facts: Facts, kept: Kept) -> Iterator[Use]:
    return per_replica.container_uses(facts, kept.attribute)


COPY = Form("a replica's own copy", _copy, _uses, per_replica.READS_A_COPY, is_inert=True)
