"""The inert form: the original keeps its attribute, and each replica reads a version of its own.

The helper only hooks into replication, so on one device nothing can change. The checks here are
about replicas: that they get what the code needs, and lose nothing that worked on them before.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.instances import inherits_module
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    Attribute,
    How,
    Inside,
    Kind,
    Search,
    Use,
    Value,
)
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, Module, scope_of
from dpfix.editing import edits
from dpfix.editing.support import Support
from dpfix.findings import Edit
from dpfix.transforms.form import brief, require, where

READS_A_COPY = frozenset(How) - {How.MUTATE, How.INITIALISE, How.SET_MODE}
"""The uses that do not care whether they get the original or a copy that is thrown away."""


def decorate(facts: Facts, attribute: Attribute, convert: str = "") -> list[Edit]:
    """`convert` names the helper that gives a replica its version of anything but a layer."""
    cls, classes = attribute.cls, facts.classes
    for each in [] if inherits_module(facts.project, cls) else classes.subclasses(cls):
        before = [base for base in classes.bases(each)[:1] if isinstance(base, Class)]
        is_first = any(cls in classes.lineage(base) for base in before)
        require(is_first, f"`{each.name}` puts the mixin `{cls.name}` after another base")
    bases = classes.outside_bases(cls)
    require(not any(b.endswith("ScriptModule") for b in bases), "the class is a `ScriptModule`")
    require(
        not any(m.method("__init_subclass__") or m.node.keywords for m in classes.lineage(cls)),
        "the class does something of its own for each subclass, and a replica would be of one",
    )
    mentions = (
        m for c in [cls, *classes.subclasses(cls)] for m in facts.class_mentions(c, Search.PROJECT)
    )
    check_types_are_not_tested(facts, [cls.module, *(scope_of(node).module for node in mentions)])
    for access in facts.certain.accesses(attribute, Search.NEAR):
        is_direct = access.how is How.ESCAPE and access.receiver and not access.value
        require(
            not (is_direct and facts.runs(access.node)),
            f"{where(access.node)} reads the module's `__dict__` while the model runs",
        )
    support = Support(facts.names, cls.node)
    function = support.helper("_per_replica")
    keyword = convert and f"convert={support.helper(convert)}"
    return [*support.edits, edits.decorate(cls, function, cls.mangled(attribute.name), keyword)]


def check_types_are_not_tested(facts: Facts, modules: Iterable[Module]) -> None:
    """A replica that has attributes of its own is of a subclass."""
    for module in dict.fromkeys(modules):
        scopes = dict.fromkeys([*module.scopes_with("type"), *module.scopes_with("__class__")])
        for scope in scopes:
            calls = [c for c in scope.index.calls if facts.names.dotted(c.func) == "builtins.type"]
            asked = [(c, c.args[0]) for c in calls if len(c.args) == 1]
            asked += [(node, node.value) for node in scope.index.attributes.get("__class__", [])]
            for node, subject in asked:
                is_exact = any(_needs_exact_type(use) for use in facts.follow(node))
                require(
                    not (is_exact and facts.runs(node) and facts.is_replica(subject)),
                    f"{where(node)} depends on the exact type of a module while the model runs",
                )


def _needs_exact_type(use: Use) -> bool:
    return use.how in (How.COMPARE, How.KEY, How.MUTATE, How.ESCAPE) or use.name == "super"


def check_is_copied(facts: Facts, values: Iterable[Value]) -> None:
    """The helper looks inside lists, tuples, sets and dicts, and nothing else."""
    for value in containers_in(facts, values):
        is_made = isinstance(value.node, ast.Call | ast.GeneratorExp) and not value.path
        is_plain = value.kind is not Kind.ITERABLE or syntax.last_name(value.node) == "set"
        require(is_plain or not is_made, f"`{brief(value.node)}` is no list, tuple, set or dict")


def containers_in(facts: Facts, values: Iterable[Value]) -> list[Value]:
    """The containers among some values, and those inside them."""
    found = [value for value in dict.fromkeys(values) if value.kind in CONTAINERS]
    for whole in found:
        inner = facts.parts(whole, Inside.VALUE if whole.kind is Kind.DICT else Inside.ITEM)
        found += [value for value in inner if value.kind in CONTAINERS and value not in found]
    return found


def container_uses(facts: Facts, attribute: Attribute) -> Iterator[Use]:
    """What replicas do with an attribute's value, and with the containers inside it."""
    paths = {
        path
        for store in facts.own_stores(attribute)
        for _, path in facts.leaves(facts.values(store))
    }
    outer = sorted({path[:depth] for path in paths for depth in range(len(path))}, key=str)
    for read in facts.replica_reads(attribute):
        yield from (use for path in outer for use in facts.follow(read, path))
