"""Registers a plain tensor as a buffer, where following `.to()` changes nothing else."""

from __future__ import annotations

import ast
import re

from dpfix.analysis import tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.flow import Encounter, Outcome
from dpfix.analysis.scopes import Class, code, own_name, scope_of
from dpfix.analysis.spelling import mangled
from dpfix.analysis.value import Kind
from dpfix.findings import Edit, Fix
from dpfix.rewriting import edits
from dpfix.rewriting.assignments import is_alone, value_assigned_alone
from dpfix.rewriting.disturbance import check_can_register
from dpfix.rewriting.moving import Encounters, meetings_among, mixes_with_host

_CHOSEN_DTYPE = re.compile(r"float(32|64)?$|double|Double|from_numpy|complex|polar|fft|sparse")


def register_as_buffer(facts: Facts, attribute: Attribute) -> Fix:
    changes = tuple(_register(facts, attribute, store) for store in attribute.stores)
    return Fix(f"register `{attribute.name}` as a buffer", changes)


def _register(facts: Facts, attribute: Attribute, store: ast.Attribute) -> Edit:
    check_can_register(facts, store)
    value = value_assigned_alone(store)
    name = mangled(attribute.name, attribute.cls)
    call = f"{code(store.value)}.register_buffer"
    return edits.replace_with_call(
        tree.statement_of(store), call, [f'"{name}"', value, "persistent=False"]
    )


def suits_a_buffer(
    facts: Facts, attribute: Attribute, uses: Encounters, sources: set[ast.AST]
) -> bool:
    if not all(_is_plain_setup(facts, attribute, store) for store in attribute.stores):
        return False
    outside = facts.usage.outside(attribute.cls, attribute.name)
    if attribute.class_bindings or attribute.by_string or any(outside):
        return False
    if facts.classes.method(attribute.cls, "__getattr__"):
        return False
    later = [read for read in attribute.reads if not _is_before_any_move(facts, read)]
    encounters = [each for read in later for each in uses.get(read) or facts.flow.follow(read)]
    return not (
        _is_needed_on_host(facts, encounters)
        or _needs_its_dtype(sources, meetings_among(encounters))
        or _may_be_built_on_meta(facts, attribute)
    )


def _is_plain_setup(facts: Facts, attribute: Attribute, store: ast.Attribute) -> bool:
    scope = scope_of(store)
    is_simple = is_alone(store) and tree.value_of(store) is not None
    is_tensor = all(v.kind is Kind.TENSOR or v.is_none for v in facts.values.of(store))
    is_early = facts.reach.is_constructor(scope) and scope.owner is attribute.cls
    return is_simple and is_tensor and is_early


def _is_needed_on_host(facts: Facts, encounters: list[Encounter]) -> bool:
    return (
        any(each.outcome is Outcome.OTHER for each in encounters)
        or any(mixes_with_host(facts, each) for each in encounters)
        or any(_is_moved_afterwards(facts, each.node) for each in meetings_among(encounters))
    )


def _needs_its_dtype(sources: set[ast.AST], meetings: list[Encounter]) -> bool:
    """A buffer would follow `.half()`."""
    around = sources.union(*(variables.sources(tree.statement_of(each.node)) for each in meetings))
    return (
        any(_CHOSEN_DTYPE.search(tree.last_name(node)) for node in around)
        or any(tree.last_name(node) == "dtype" for node in around - sources)
        or any(map(_is_beyond_half, sources))
    )


def _is_beyond_half(node: ast.AST) -> bool:
    if not (isinstance(node, ast.Constant) and isinstance(node.value, float)):
        return False
    return abs(node.value) > 65504 or 0 < abs(node.value) < 1e-4


def _is_before_any_move(facts: Facts, read: ast.Attribute) -> bool:
    scope = scope_of(read)
    moves = [call for call in scope.index.calls if own_name(call.func) in ("to", "cuda")]
    is_first = all(tree.start(move) > tree.start(read) for move in moves)
    return facts.reach.is_constructor(scope) and is_first


def _is_moved_afterwards(facts: Facts, node: ast.expr) -> bool:
    """Then the input may arrive on the host and meet the tensor there."""
    moves = [call for call in scope_of(node).index.calls if facts.devices.is_move(call)]
    result = tree.call_taking(node) or tree.parent(node)
    onward = facts.flow.follow(result) if isinstance(result, ast.expr) else []
    is_moved = any(node in variables.sources(call.func) for call in moves)
    return is_moved or any(each.outcome is Outcome.MOVED for each in onward)


def _may_be_built_on_meta(facts: Facts, attribute: Attribute) -> bool:
    """`from_pretrained` fills only what a checkpoint holds, in this class or one beside it."""
    classes = [attribute.cls, *(block.cls for block in facts.file.blocks if block.cls)]
    return any(_has_from_pretrained(facts, cls) for cls in classes)


def _has_from_pretrained(facts: Facts, cls: Class) -> bool:
    if facts.classes.method(cls, "from_pretrained"):
        return True
    bases = facts.classes.outside_bases(cls)
    return any(re.search(r"PreTrained|ModelMixin", base) for base in bases)
