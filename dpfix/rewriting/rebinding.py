"""Leaves callables where they are stored, and has each replica bind them to itself."""

from __future__ import annotations

import ast
from dataclasses import replace

from dpfix.analysis import tree
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import function_of, scope_of
from dpfix.analysis.value import Kind, Value
from dpfix.findings import Edit, Fix
from dpfix.rewriting import edits, support
from dpfix.rewriting.by_name import look_up_by_name
from dpfix.rewriting.edits import Decline
from dpfix.rewriting.lifting import as_method, replaced_parts


def rebind_on_replicas(facts: Facts, attribute: Attribute, stores: list[ast.Attribute]) -> Fix:
    """Store nothing but bound methods, which a descriptor binds anew to each replica."""
    changes: list[Edit] = []
    holding = [[v for v in callables(facts, s) if facts.closures.held(v)] for s in stores]
    others = [value for values in holding for value in values if not _is_rebindable(facts, value)]
    if not all(holding) or any(value.via or (value.ref and not value.dotted) for value in others):
        raise Decline("the callable is made out of dpfix's sight, or cannot be moved")
    for number, node in enumerate(dict.fromkeys(value.node for value in others), 1):
        function = function_of(node)
        if not (isinstance(node, ast.expr) and function and function.owner is attribute.cls):
            raise Decline("the callable is made in another class")
        name, lifted = as_method(facts, attribute, node, number)
        if lifted.captures and (tree.loops(node) or function.name != "__init__"):
            raise Decline("the callable may be made several times, each with values of its own")
        if not all(value.strip("(,)").isidentifier() for value in lifted.kept.values()):
            raise Decline("the callable captures a computed value")
        changes += [
            edits.insert_before(tree.statement_of(node), "_0_", line)
            for line in lifted.keeping(function)
        ]
        changes += [
            edits.replace(node, f"{function.positional[0].arg}.{name}"),
            *lifted.define(name, function),
        ]
    fix = look_up_by_name(facts, attribute, support.MEMBERS)
    return replace(fix, edits=(*fix.edits, *changes))


def callables(facts: Facts, node: ast.AST) -> list[Value]:
    return facts.contents.all_leaves(facts.values.of(node))


def _is_rebindable(facts: Facts, value: Value) -> bool:
    """A plain method of the module or of a registered child."""
    if value.kind is not Kind.METHOD or not isinstance(value.node, ast.Attribute):
        return value.kind is Kind.METHOD
    owner = value.node.value
    cls, path = scope_of(owner).owner, ast.unparse(owner).partition(".")[2]
    if cls and path and replaced_parts(facts, cls, path):
        return False
    is_registered = facts.closures.registered_as(owner) is not None
    return is_registered or all(v.is_member for v in facts.values.of(owner))
