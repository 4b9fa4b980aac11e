"""Makes each replica look up its own copies of what an attribute holds."""

from __future__ import annotations

import ast

from dpfix.analysis import tree
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.contents import addition
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import scope_of
from dpfix.analysis.value import Kind
from dpfix.findings import Fix
from dpfix.rewriting import edits
from dpfix.rewriting.disturbance import CHANGES_IN_PLACE, check_can_register
from dpfix.rewriting.edits import Decline, brief, where
from dpfix.rewriting.support import Support


def look_up_by_name(facts: Facts, attribute: Attribute, helper: str) -> Fix:
    """Put a descriptor on the class. On the original module the attribute stays what it was."""
    if attribute.class_bindings:
        raise Decline(f"the class already defines `{attribute.name}`")
    outside = facts.usage.outside(attribute.cls, attribute.name)
    if (
        attribute.is_deleted
        or any(isinstance(node.ctx, ast.Del) for node in outside)
        or any(tree.last_name(c) == "delattr" for c in attribute.by_string)
    ):
        raise Decline("the attribute is deleted somewhere")
    for store in attribute.stores:
        check_can_register(facts, store)
    for node in _changes(facts, attribute):
        if facts.reach.runs(node):
            raise Decline(f"{where(node)} changes it while the model runs")
    for store in attribute.stores:
        for value in facts.values.of(store):
            _check_type(value.kind, value.node)
    cls = attribute.cls
    if any(base.endswith("ScriptModule") for base in facts.classes.outside_bases(cls)):
        raise Decline("the class is a `ScriptModule`")
    support = Support(facts, cls.node)
    line = f"{attribute.name} = {support.helper(helper)}()"
    return Fix(
        f"let each replica look up its own `{attribute.name}` by name",
        edits.add_class_attribute(cls, line),
        support=support.edits,
    )


def _changes(facts: Facts, attribute: Attribute) -> list[ast.expr]:
    aliases = [alias for read in attribute.reads for alias in facts.contents.aliases(read)]
    calls = [a for a in aliases if tree.last_name(tree.method_call_on(a) or a) in CHANGES_IN_PLACE]
    stores = [store for store in attribute.stores if scope_of(store).name != "__init__"]
    return [*filter(addition, aliases), *calls, *stores]


def _check_type(kind: Kind, node: ast.AST) -> None:
    if kind is not Kind.MODULE and tree.last_name(node) in ("deque", "defaultdict", "iter", "zip"):
        raise Decline(f"`{brief(node)}` is no plain list, tuple or dict")
