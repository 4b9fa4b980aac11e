"""Which stored values are plain tensors, by how they are made or by how they are used."""

import ast
from contextlib import suppress

from dpfix.analysis.model import library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.slots import Slot
from dpfix.analysis.model.vocabulary import (
    Attribute,
    How,
    Kind,
    Path,
    Place,
    Search,
    Use,
    Value,
    has,
    only,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import file_of, own_name
from dpfix.transforms.form import Decline
from dpfix.transforms.shared import moving


def paths_to_tensors(facts: Facts, attribute: Attribute, store: ast.AST) -> list[Path]:
    """Where a stored value has plain tensors. In a container, a buffer is one too."""
    found = []
    for leaf, path in facts.leaves(facts.values(store)):
        if leaf.kind is Kind.UNKNOWN or (leaf.is_argument and leaf.kind is Kind.TENSOR):
            found += [path + inner for inner in _given_tensors(facts, attribute, store, leaf, path)]
        elif leaf.kind is Kind.TENSOR or (leaf.kind is Kind.BUFFER and path):
            is_fresh = (
                path and facts.runs(leaf.node, Search.NEAR) and facts.is_on_replica(leaf.node)
            )
            if not (is_fresh or facts.is_host_scalar(leaf.node)):
                found.append(path)
    return list(dict.fromkeys(found))


def _given_tensors(
    facts: Facts, attribute: Attribute, store: ast.AST, leaf: Value, path: Path
) -> list[Path]:
    """Something from outside is a tensor if its callers or its uses show that."""
    is_traceable = leaf.is_argument or (isinstance(leaf.node, ast.Call) and not leaf.whole)
    if not is_traceable and isinstance(leaf.node, ast.Attribute):
        return []  # A setting, such as `config.scale`.
    reads = list(facts.reads(attribute, Search.NEAR))
    uses = [use for read in reads for use in facts.follow(read, path, carry=_is_index)]
    direct = [use for use in uses if use.node in reads]
    if any(map(_shows_no_tensor, direct)) or not any(_computes(facts, use) for use in uses):
        return []
    passed_in = facts.leaves(facts.given(leaf)) if is_traceable else []
    given = {value: inner for value, inner in passed_in if not value.is_none}
    tensors = [value for value in given if value.kind is Kind.TENSOR]
    if passed := [v for v in tensors if not v.is_argument and not facts.is_host_scalar(v.node)]:
        return [given[value] for value in passed]
    if has(given, Kind.PARAMETER, Kind.MODULE) or (leaf.is_member and not leaf.is_argument):
        return []
    if _is_placed(facts, store, reads) or _is_loaded(facts, leaf):
        return [()]
    is_open = has(given, Kind.UNKNOWN) or any(value.is_argument for value in tensors)
    is_declared = leaf.kind is Kind.TENSOR and only(facts.values(leaf.node), Kind.TENSOR)
    is_shown = is_declared or any(u.how is How.OPERAND and _is_matrix(facts, u) for u in uses)
    return [()] if is_open and is_shown else []


def _shows_no_tensor(use: Use) -> bool:
    """It is called, or is a size."""
    is_size = use.how in (How.NUMBER, How.ANY_DEVICE) and use.name in (
        *library.TAKE_SIZES,
        "reshape",
    )
    return is_size or use.how is How.CALL or f"torch.nn.{use.name}" in library.LAYERS


def _is_index(use: Use) -> bool:
    return use.how is How.INDEX


def _computes(facts: Facts, use: Use) -> bool:
    is_fed = use.how is How.ESCAPE and is_handed_over(facts, use)
    return (use.how in (How.OPERAND, How.INDEX) or is_fed) and facts.runs(use.at, Search.NEAR)


def _is_placed(facts: Facts, store: ast.AST, reads: list[ast.AST]) -> bool:
    """Whether it was moved to a device or used as only a tensor can be, or comes from such."""
    value = syntax.value_of(store) or store
    is_given = any(isinstance(each, ast.arg) for each in variables.definitions(value))
    nodes = [read for read in reads if own_name(read)][:1] if is_given else [store]
    members = [
        node.attr for each in variables.sources(value) if (node := syntax.attribute_on(each))
    ]
    members += [node.attr for read in reads if (node := syntax.attribute_on(read))]
    may_be_placed = any(map(own_name, variables.sources(value))) or any(
        f"Tensor.{name}" in library.SIGNATURES for name in members
    )
    return may_be_placed and any(Place.FIXED in facts.places(node) for node in nodes)


def _is_loaded(facts: Facts, leaf: Value) -> bool:
    """An entry of a checkpoint may be a number, but a whole one hardly is."""
    return not leaf.path and any(v.dotted == "torch.load" for v in facts.called(leaf.node))


def _is_matrix(facts: Facts, use: Use) -> bool:
    call = facts.library_call(use.at)
    is_paired = call and call.tensors > 1 and facts.shows_a_tensor(use.node)
    return use.name in ("MatMult", "einsum") or bool(is_paired)


def is_handed_over(facts: Facts, use: Use) -> bool:
    """Whether a value leaves sight in a child or a Function that also gets the replica's own."""
    for call in (*use.calls, use.at) if use.how is How.ESCAPE else ():
        is_child = any(
            value.is_member and value.kind is not Kind.METHOD for value in facts.called(call)
        )
        if isinstance(call, ast.Call) and (is_child or use.name in ("apply", "save_for_backward")):
            given = [each for each in syntax.arguments(call) if each is not use.node]
            if any(map(facts.is_on_replica, given)):
                return True
    return False


def journey_of(facts: Facts, slot: Slot) -> moving.Journey:
    """Of a tensor that is kept elsewhere than in a module's own attribute."""
    values = [value for store in slot.stores for value in facts.values(store)]
    leaves = [(v, path) for leaf, path in facts.leaves(values) for v in facts.given(leaf)]
    tensors = [(v.node, path) for v, path in leaves if v.kind is Kind.TENSOR]
    tensors = [(node, path) for node, path in tensors if not facts.is_host_scalar(node)]
    if any(facts.runs(node, Search.NEAR) and facts.is_on_replica(node) for node, _ in tensors):
        tensors = []  # What replicas put there is shared state.
    places = {place for node, _ in tensors for place in facts.places(node)}
    is_on_host = places == {Place.HOST} and not facts.may_default_to_gpu
    uses = [
        use
        for read in (facts.slot_reads(slot) if tensors else ())
        for path in dict.fromkeys(path for _, path in tensors)
        for use in facts.journey(read, path, is_fixed=not is_on_host)
    ]
    return moving.Journey(slot.name, list(dict.fromkeys(uses)), is_on_host)


def is_moved_by_its_fix(facts: Facts, read: ast.AST) -> bool:
    """Whether `plain-tensor` takes a global or a class attribute to the replica."""
    slots = facts.tensor_slots(facts.module) if file_of(read) is facts.module.file else ()
    for slot in (each for each in slots if read in facts.slot_reads(each)):
        with suppress(Decline):
            return bool(moving.MOVE.plan(facts, journey_of(facts, slot)).edits)
    return False
