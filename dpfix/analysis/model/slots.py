"""The places other than a Module's own attributes where a value outlives a call."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from dpfix.analysis.model import accesses, callers, contents, instances, reach, replicas, spelling
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.uses import classify
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Search, has
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import (
    Class,
    Module,
    function_of,
    in_init,
    own_name,
    scope_of,
    self_class,
)
from dpfix.analysis.solver import query


class Slot(NamedTuple):
    name: str
    stores: tuple[ast.AST, ...]
    """What gives its values. For an imported global, that is where the file first reads it."""
    mentions: tuple[ast.AST, ...] | Attribute
    """Its reads, or the attribute under which they are to be sought."""


@query("slot reads")
def slot_reads(q: Questions, slot: Slot) -> Iterator[ast.AST]:
    """Those on replicas. This may take a search of the project, so it is best asked last."""
    if isinstance(slot.mentions, Attribute):
        return replicas.reads(q, slot.mentions)
    return (read for read in slot.mentions if reach.runs(q, read))


@query("slots")
def tensor_slots(q: Questions, module: Module) -> Iterator[Slot]:
    """A file's globals, class attributes and attributes of helpers that hold tensors."""

    def has_tensor(stores: Sequence[ast.AST], reads: Iterable[ast.AST]) -> bool:
        is_operand = any(_is_operand(q, read) for read in reads)
        if not (is_operand or any(_calls_torch(q, store) for store in stores)):
            return False
        values = [value for store in stores for value in q.values(store)]
        is_given = is_operand and any(value.is_argument for value in values)
        return is_given or has((leaf for leaf, _ in contents.leaves(q, values)), Kind.TENSOR)

    yield from _slots(q, module, has_tensor)
    yield from (s for s in by_setattr(q, module) if has_tensor(s.stores, slot_reads(q, s)))


def _is_operand(q: Questions, node: ast.AST) -> bool:
    """Whether a value or an element of it is computed with, by an operator or by torch."""
    while isinstance(syntax.parent(node), ast.Subscript) and syntax.field_of(node) == "value":
        node = syntax.parent(node)
    call = syntax.call_taking(node)
    is_passed = call is not None and q.names.dotted(call.func).startswith("torch.")
    return is_passed or isinstance(syntax.parent(node), ast.BinOp | ast.AugAssign)


def _calls_torch(q: Questions, store: ast.AST) -> bool:
    made = syntax.value_of(store) if syntax.is_store(store) else None
    calls = (node for node in variables.sources(made or store) if isinstance(node, ast.Call))
    return any(q.names.dotted(call.func).startswith("torch.") for call in calls)


def filled_slots(q: Questions, module: Module) -> Iterator[Slot]:
    """Those that hold a dict or a list, which a function in the file changes."""

    def is_filled(stores: Sequence[ast.AST], reads: Iterable[ast.AST]) -> bool:
        uses = (classify(q, read) for read in reads if not in_init(read))
        is_changed = any(use.how is How.MUTATE for use in uses)
        return is_changed and any(has(q.values(store), Kind.DICT, Kind.LIST) for store in stores)

    return _slots(q, module, is_filled)


def _slots(
    q: Questions, module: Module, is_wanted: Callable[[Sequence[ast.AST], Sequence[ast.AST]], bool]
) -> Iterator[Slot]:
    """`is_wanted` gets the stores and the file's reads, which spares a search for the rest."""
    for slot, reads in _candidates(q, module):
        if not is_wanted(slot.stores, reads):
            continue
        if not isinstance(slot.mentions, Attribute):
            yield slot
        elif isinstance(slot.stores[0], ast.Name) or _users(q, slot.mentions.cls):
            if kept := tuple(s for s in slot.stores if not reach.runs(q, s, Search.NEAR)):
                yield slot._replace(stores=kept)


@query("candidates")
def _candidates(q: Questions, module: Module) -> Iterator[tuple[Slot, tuple[ast.AST, ...]]]:
    """Each slot, whatever it holds, with its reads in the file or the class."""
    for name, stores, reads in _globals(q, module):
        yield Slot(name, tuple(stores), tuple(reads)), tuple(reads)
    for cls in (scope for scope in module.walk() if isinstance(scope, Class)):
        for name, stores in _beside_modules(q, cls):
            own = filter(syntax.is_load, cls.attributes(name))
            yield Slot(name, tuple(stores), Attribute(cls, name)), tuple(own)


def _globals(q: Questions, module: Module) -> Iterator[tuple[str, list[ast.AST], list[ast.AST]]]:
    """Those that a function computes with, indexes, searches or passes on."""
    for name, found in module.index.bindings.items():
        bindings = [each for each in found if isinstance(each, ast.Name | ast.alias)]
        if all(map(q.names.is_from_outside, bindings)):
            continue  # Nothing shows what another package keeps there.
        uses = dict.fromkeys(u for each in bindings for u in variables.uses(each))
        reads: list[ast.AST] = [use for use in uses if _is_data(use)]
        own: list[ast.AST] = [each for each in bindings if isinstance(each, ast.Name)]
        if own and reads:
            yield name, own, reads
        elif reads:
            members: dict[str, list[ast.AST]] = {name: reads}
            for member in filter(None, map(syntax.attribute_on, reads)):  # `settings.MEAN`
                members.setdefault(member.attr, []).extend([member] if _is_data(member) else [])
            yield from ((key, found[:1], found) for key, found in members.items() if found)


def _is_data(read: ast.AST) -> bool:
    return bool(function_of(read)) and not (syntax.call_of(read) or syntax.is_in_header(read))


def _beside_modules(q: Questions, cls: Class) -> Iterator[tuple[str, list[ast.AST]]]:
    """What a class's body assigns, and what its instances do if they are no Modules."""
    assigned = accesses.assigned_names(q.project, cls)
    for name, bindings in cls.index.bindings.items():
        stores = [b for b in bindings if isinstance(b, ast.Name) and syntax.value_of(b)]
        if stores and name not in assigned:
            yield name, list(stores)
    for name in assigned if assigned and not instances.is_module(q, cls) else ():
        writes = [each.node for each in accesses.own_accesses(q.project, cls, name) if each.value]
        yield from [(name, writes)] if writes else []


@query("users")
def _users(q: Questions, cls: Class) -> Iterator[Class]:
    """A Module whose constructor makes an instance of a class."""
    for made in filter(None, map(syntax.call_of, callers.class_mentions(q, cls, Search.PROJECT))):
        owner = scope_of(made).owner
        if owner and owner is not cls and in_init(made) and instances.is_module(q, owner):
            yield owner
            return


@query("candidates")
def by_setattr(q: Questions, module: Module) -> Iterator[Slot]:
    """What Modules store with `setattr(self, name, value)`. The value stands for the store."""
    for call in module.calls_named("setattr"):
        cls = self_class(call.args[0]) if len(call.args) == 3 else None
        if cls and instances.is_module(q, cls):
            key = call.args[1]
            reads = tuple(_reads_by_name(q, cls, key))
            yield Slot(syntax.string_of(key) or ast.unparse(key), (call.args[2],), reads)


def _reads_by_name(q: Questions, cls: Class, key: ast.expr) -> Iterator[ast.AST]:
    patterns = set(spelling.patterns(q, key))
    for call in cls.calls_named("getattr"):
        if call.args[1:] and self_class(call.args[0]):
            is_alike = patterns.intersection(spelling.patterns(q, call.args[1]))
            if is_alike - {spelling.ANYTHING} or syntax.same(key, call.args[1]):
                yield call
    for name, nodes in (each for scope in cls.walk() for each in scope.index.attributes.items()):
        if spelling.evidently_spells(q, key, name):
            yield from (node for node in nodes if own_name(node) and syntax.is_load(node))
