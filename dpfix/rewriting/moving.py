"""Moves a plain tensor to the device of what it meets, at each place where it does."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from dpfix.analysis import tensors, tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.flow import Encounter, Outcome
from dpfix.analysis.scopes import file_of, own_name, scope_of
from dpfix.analysis.value import TENSORS, Kind, Value, has
from dpfix.findings import Edit, Fix
from dpfix.rewriting import edits
from dpfix.rewriting.edits import Decline, where

Encounters = dict[ast.expr, list[Encounter]]
"""Each use of a tensor, with what becomes of it."""


def meetings_among(encounters: Iterable[Encounter]) -> list[Encounter]:
    return [each for each in encounters if each.outcome is Outcome.MEETS]


def move_where_used(facts: Facts, attribute: Attribute, uses: Encounters, made: list[Value]) -> Fix:
    meetings = [(each, use) for use, found in uses.items() for each in meetings_among(found)]
    if not _is_always_a_tensor(facts, attribute):
        raise Decline("it is not always a tensor")
    is_placed = any(tensors.is_placed(facts, leaf) for leaf in made)
    if is_placed and any(isinstance(tree.parent(each.node), ast.Subscript) for each, _ in meetings):
        raise Decline("a buffer would change other uses, and its index may be on the host")
    stored = facts.values.of_all(attribute.stores + attribute.class_bindings)
    is_optional = any(leaf.is_none for leaf in facts.contents.all_leaves(stored))
    moves = tuple(_move(facts, each, use, is_optional) for each, use in meetings)
    return Fix(f"move `{attribute.name}` where it is used", moves)


def _is_always_a_tensor(facts: Facts, attribute: Attribute) -> bool:
    values = facts.values.of_all(attribute.stores)
    leaves = facts.contents.all_leaves(values)
    given = [value for leaf in leaves for value in facts.usage.from_callers(leaf)]
    return all(value.kind in TENSORS or value.is_none for value in given)


def _move(facts: Facts, meeting: Encounter, use: ast.expr, is_optional: bool) -> Edit:
    """Move the tensor itself, or else the result of the host arithmetic that it goes through."""
    is_direct = scope_of(use) is scope_of(meeting.node) and tree.is_inside(use, meeting.node)
    is_combined = any(isinstance(node, ast.BinOp) for node in ast.walk(meeting.node))
    moves_itself = is_direct and is_combined and not mixes_with_host(facts, meeting)
    node = use if moves_itself else meeting.node
    if file_of(node) is not facts.file:
        raise Decline(f"it meets the input at {where(node)}, in another file")
    partner = facts.devices.plain_name_in(meeting.partner) if meeting.partner else None
    is_value = tree.is_load(node) or isinstance(node, ast.Call | ast.BinOp | ast.UnaryOp)
    if not (partner and is_value):
        raise Decline(
            f"a buffer would change other uses, and {where(node)} names no tensor to follow"
        )
    moved = f"{edits.as_receiver(node)}.to({partner}.device)"
    may_be_none = is_optional and isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
    if may_be_none and tree.call_taking(node):  # Functions take `None` for a mask or a weight.
        moved = f"None if _0_ is None else {moved}"
    return edits.replace(node, moved, node)


def mixes_with_host(facts: Facts, meeting: Encounter) -> bool:
    """Whether another plain tensor joins this one before they meet the input."""
    nodes = variables.sources(meeting.node)
    plain = {own_name(n) for n in nodes if own_name(n) and has(facts.values.of(n), Kind.TENSOR)}
    made = [n for n in nodes if isinstance(n, ast.Call) and facts.devices.makes_host_tensor(n)]
    return len(plain) > 1 or bool(made)
