"""The forms for a cache of tensors: the device in its key, or a move where its entries are used."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dpfix.analysis.model import guesses, library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import Attribute, How, Inside, Use, named
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import in_same_scope, scope_of
from dpfix.editing import operations as op
from dpfix.findings import Fix
from dpfix.transforms.form import Form, change, needed, require, where
from dpfix.transforms.shared import moving, originals

_TAKE_NO_VALUES = (How.INSPECT, How.ANY_DEVICE, How.PLACE, How.TRUTH, How.TYPE_TEST)


class Cache(NamedTuple):
    name: str
    stores: Sequence[ast.AST]
    reads: Sequence[ast.AST]
    """Those on replicas."""
    fills: Sequence[Use]
    attribute: Attribute | None = None


def check_is_made_again(facts: Facts, store: ast.AST) -> None:
    """A replica that misses an entry must be able to make the same one for itself."""
    reason = f"{where(store)} keeps state, not something that each replica could make again"
    kept = syntax.last_name(store.value if isinstance(store, ast.Subscript) else store)
    exits = [each for each in scope_of(store).index.returns if syntax.is_before(each, store)]
    tests = [test for site in [store, *exits] for test in syntax.conditions(site)]
    is_tested = any(syntax.last_name(n) == kept for test in tests for n in variables.sources(test))
    nodes = _ingredients(facts, needed(variables.origin(store) if is_tested else None, reason))
    called = [c.function for n in nodes if isinstance(n, ast.Call) for c in facts.callees(n) if c]
    inner = [node for each in originals.reached(facts, called) for node in each.index.calls]
    for call in (node for node in [*nodes, *inner] if isinstance(node, ast.Call)):
        name = facts.names.dotted(call.func) or syntax.last_name(call)
        require(not guesses.names_random(name), reason)
    for node in nodes:
        if variables.is_parameter(node) and facts.is_on_replica(node) and not syntax.call_of(node):
            use = facts.use_at(node)
            is_like = library.takes_no_values(use.name)
            require(use.how in _TAKE_NO_VALUES or is_like, reason)


def _ingredients(facts: Facts, value: ast.expr) -> list[ast.AST]:
    """What a value is computed from, with the statements that change one of those in place."""
    nodes = variables.sources(value)
    for node in nodes:
        for binding in (b for b in variables.definitions(node) if isinstance(b, ast.Name)):
            for use in facts.follow(binding, carry=facts.gives_a_view):
                if use.how in (How.MUTATE, How.INITIALISE) and in_same_scope(use.at, value):
                    more = variables.sources(syntax.statement_of(use.at))
                    nodes += [each for each in more if each not in nodes]
    return nodes


def _check_fills(facts: Facts, cache: Cache) -> None:
    for fill in cache.fills:
        is_keyed = fill.name == "setitem" and not syntax.is_augmented(fill.at)
        require(is_keyed, f"{where(fill.at)} collects tensors in it, which each call needs its own")
        check_is_made_again(facts, fill.at)
    for read in cache.reads:
        for use in facts.follow(read, (Inside.VALUE,), carry=facts.gives_a_view):
            require(use.how is not How.MUTATE, f"{where(use.at)} changes an entry in place")


def _key_by_device(facts: Facts, cache: Cache) -> Fix:
    _check_fills(facts, cache)
    is_empty = (syntax.is_empty_dict(syntax.value_of(store)) for store in cache.stores)
    require(all(is_empty), "it is no dict that starts empty")
    is_declared = any(isinstance(syntax.parent(store), ast.AnnAssign) for store in cache.stores)
    require(not is_declared, "an annotation says what its keys are")
    tensor = needed(_device_source(facts, cache.fills[0].at), "no variable gives its device")
    keys = [key for use in _all_uses(facts, cache) if (key := _key_of(use))]
    for key in keys:
        is_same = in_same_scope(key, tensor) and (
            variables.visible(tensor.id, key) == variables.definitions(tensor)
        )
        require(is_same, f"`{tensor.id}` is something else at {where(key)}")
    device, bindings = f"{tensor.id}.device", variables.definitions(keys[0])
    # One variable that serves only as the key gets the device where it is assigned.
    value = syntax.value_of(bindings[0]) if len(bindings) == 1 else None
    if (
        value
        and set(variables.uses(bindings[0])) == set(keys)
        and len(syntax.targets_of(value)) == 1
    ):
        if variables.visible(tensor.id, value) == variables.definitions(tensor):
            keys = [value]
    edits = [change(facts, key, op.Pair(device, syntax.field_of(key) == "slice")) for key in keys]
    return Fix(f"put `{device}` in the key of `{cache.name}`", tuple(edits))


def _device_source(facts: Facts, fill: ast.AST) -> ast.Name | None:
    """The `x` of the `x.device` or `x.new_ones()` that an entry is made with."""
    for node in variables.sources(variables.origin(fill) or fill):
        name = syntax.receiver_of(node) if isinstance(node, ast.Attribute) else None
        is_device = syntax.last_name(node) == "device" or syntax.last_name(node).startswith("new")
        if isinstance(name, ast.Name) and is_device and facts.is_on_replica(name):
            uses = [u for each in variables.definitions(name) for u in variables.uses(each)]
            if any(variables.is_inevitable(u) and facts.shows_a_tensor(u) for u in uses):
                return name
    return None


def _key_of(use: Use) -> ast.expr | None:
    match use.at:
        case ast.Subscript(slice=key) if use.at.value is use.node:
            return key
        case ast.Compare(left=key) if use.how is How.CONTAINS:
            return key
        case ast.Call(args=[key, *_]) if use.name == "get":
            return key
    return None


def _all_uses(facts: Facts, cache: Cache) -> Iterator[Use]:
    sure = facts.certain
    if cache.attribute:
        yield from (use for use in sure.uses_of(cache.attribute) if use.at not in cache.stores)
    else:
        yield from (use for store in cache.stores for use in sure.follow(store))


def _move_entries(facts: Facts, cache: Cache) -> Fix:
    _check_fills(facts, cache)
    uses = [u for read in cache.reads for u in facts.journey(read, (Inside.VALUE,), is_placed=True)]
    is_met = any(use.how is How.MEET for use in uses)
    require(is_met, "dpfix cannot see where its entries meet a tensor of the replica")
    return moving.MOVE.plan(facts, moving.Journey(cache.name, uses, is_on_host=False))


DEVICE_IN_KEY = Form(
    "another key",
    _key_by_device,
    _all_uses,
    keeps={How.INDEX, (How.CONTAINS, ""), *named(How.MUTATE, "setitem clear")},
)
MOVE_ENTRIES = Form("a move", _move_entries)
