"""The inert form: the original keeps its attribute, and each replica reads a version of its own.

The helper only hooks into replication, so on one device nothing can change. The checks here are
about replicas: that they get what the code needs, and lose nothing that worked on them before.
"""

import ast
from collections.abc import Iterable, Iterator

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.holders import method_uses
from dpfix.analysis.model.instances import inherits_module, is_evident
from dpfix.analysis.model.members import attribute_values
from dpfix.analysis.model.vocabulary import CONTAINERS, Attribute, How, Kind, Search, Use, Value
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import (
    Class,
    function_of,
    in_init,
    in_same_scope,
    own_name,
    scope_of,
)
from dpfix.editing import edits
from dpfix.editing.support import Support
from dpfix.findings import Edit
from dpfix.transforms.form import brief, require, where

READS_A_COPY = frozenset(How) - {How.MUTATE, How.INITIALISE, How.SET_MODE}
"""The uses that do not care whether they get the original or a copy that is thrown away."""


def decorate(
    facts: Facts,
    attribute: Attribute,
    convert: str = "",
    helper: str = "_per_replica",
    call: str = "",
) -> list[Edit]:
    """`convert` names the helper that gives a replica its version of anything but a layer.

    `call` is the bracket after that name, for a helper that takes arguments first.
    """
    cls, found = attribute.cls, list[Edit]()
    check_is_replicated(facts, cls)
    for access in facts.certain.accesses(attribute, Search.NEAR):
        is_direct = access.how is How.ESCAPE and access.receiver and not access.value
        reason = f"{where(access.node)} reads the module's `__dict__` while the model runs"
        require(not (is_direct and facts.runs(access.node)), reason)
    for each in _to_decorate(facts, cls):
        reason = f"`{each.name}` puts the mixin `{cls.name}` after another base"
        require(each.module is facts.module, reason)
        support = Support(facts, each.node)
        function = support.helper(helper)
        keyword = convert and f"convert={support.helper(convert)}{call}"
        found += [
            *support.edits,
            edits.decorate(each, function, cls.mangled(attribute.name), keyword),
        ]
    return found


def _to_decorate(facts: Facts, cls: Class) -> list[Class]:
    """A mixin's hook is hidden by that of a base before it, so such a subclass gets its own."""
    classes, late, first = facts.classes, list[Class](), list[Class]()
    for each in [] if inherits_module(facts.project, cls) else classes.subclasses(cls):
        before = [base for base in classes.bases(each)[:1] if isinstance(base, Class)]
        is_first = any(cls in classes.lineage(base) for base in before)
        if not is_first or cls in before:
            (first if is_first else late).append(each)
    return [cls] * bool(first or not late) + late


def check_is_replicated(facts: Facts, cls: Class) -> None:
    """Torch must copy the class's instances in the usual way."""
    is_script = any(base.endswith("ScriptModule") for base in facts.classes.outside_bases(cls))
    require(not is_script, "the class is a `ScriptModule`")
    is_late = any(facts.is_built_on_replicas(cls))
    require(not is_late, f"a `{cls.name}` that is built while the model runs is no replica")
    for made in filter(None, map(syntax.call_of, facts.class_mentions(cls, Search.PROJECT))):
        for use in facts.follow(made) if not function_of(made) else ():
            is_global = isinstance(use.node, ast.Name) and facts.runs(use.at)
            require(
                not is_global, f"{where(use.node)} uses a global `{cls.name}`, which is no replica"
            )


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
        inner = facts.parts(whole, whole.held)
        found += [value for value in inner if value.kind in CONTAINERS and value not in found]
    return found


def container_uses(facts: Facts, attribute: Attribute) -> Iterator[Use]:
    """What replicas do with an attribute's value, and with the containers inside it."""
    values = [value for store in facts.own_stores(attribute) for value in facts.values(store)]
    outer = {path[:depth] for _, path in facts.leaves(values) for depth in range(len(path))}
    for read in facts.replica_reads(attribute):
        yield from (use for path in sorted(outer, key=str) for use in facts.follow(read, path))


def check_stays_registered(facts: Facts, cls: Class, node: ast.AST) -> None:
    """A layer that is replaced after an expression took it has no copy on a replica."""
    origins = variables.sources(node)
    targets = [target for origin in origins for target in syntax.targets_of(origin)]
    for name in dict.fromkeys(filter(None, map(own_name, [*origins, *targets]))):
        for change in _replacements(facts, Attribute(cls, name)):
            if in_same_scope(change, node):
                is_once = syntax.is_before(change, node) and not syntax.loops(change)
                is_earlier = is_once or syntax.exclude_each_other(change, node)
            else:
                is_earlier = in_init(change) and scope_of(change).owner in facts.classes.lineage(
                    cls
                )
            require(is_earlier, f"{where(change)} replaces what it keeps, so no replica has a copy")


def _replacements(facts: Facts, attribute: Attribute) -> Iterator[ast.AST]:
    if not any(value.is_layer for value in attribute_values(facts, attribute)):
        return
    for visit in method_uses(facts, attribute.cls, "named_children", is_direct=True):
        if is_evident(facts, visit.value, attribute.cls):  # Such a loop may swap any child.
            yield from scope_of(visit).calls_named("setattr")
    for access in facts.accesses(attribute, Search.PROJECT):
        if not (
            access.own_class
            or (access.receiver and is_evident(facts, access.receiver, attribute.cls))
        ):
            continue
        if access.is_write or access.how is How.DELETE:
            yield access.node
        for use in facts.deep_uses(access.node) if access.is_read else ():
            is_store = use.how is How.MUTATE and not isinstance(use.at, ast.Call)
            if (
                is_store
                and any(v.is_layer or v.is_argument for v in facts.values(use.at))
                and use.name not in ("data", "requires_grad")
            ):
                yield use.at
