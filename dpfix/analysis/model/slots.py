"""The places other than a Module's own attributes where a value outlives a call."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import accesses, callers, contents, instances, reach, replicas, spelling
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import Attribute, Kind, Search, has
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


class Slot(NamedTuple):
    name: str
    stores: tuple[ast.AST, ...]
    """What gives its values. For an imported global, that is where the file first reads it."""
    reads: tuple[ast.AST, ...]
    """Those on replicas."""


def slots(q: Questions, module: Module, *kinds: Kind) -> Iterator[Slot]:
    """A file's globals, class attributes and attributes of helpers that hold one of some kinds."""

    def holds(node: ast.AST) -> bool:
        values = q.values(node)
        return has([*values, *(leaf for leaf, _ in contents.leaves(q, values))], *kinds)

    for name, stores, reads in _globals(module):
        if any(map(holds, stores)):
            yield Slot(name, tuple(stores), tuple(n for n in reads if reach.runs(q, n)))
    for cls in (scope for scope in module.walk() if isinstance(scope, Class)):
        for name, stores in _beside_modules(q, cls):
            if any(map(holds, stores)) or _is_given(q, stores, kinds):
                yield Slot(name, tuple(stores), tuple(replicas.reads(q, Attribute(cls, name))))
        yield from (slot for slot in by_setattr(q, cls) if any(map(holds, slot.stores)))


def _globals(module: Module) -> Iterator[tuple[str, list[ast.AST], list[ast.AST]]]:
    """Those that a function computes with, indexes, searches or passes on."""
    for name, found in module.index.bindings.items():
        bindings = [each for each in found if isinstance(each, ast.Name | ast.alias)]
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
    *_, outermost = syntax.outward(read)
    is_in_body = function_of(read) and syntax.field_of(outermost) == "body"
    return bool(is_in_body) and not syntax.call_of(read)


def _beside_modules(q: Questions, cls: Class) -> Iterator[tuple[str, list[ast.AST]]]:
    """What a class's body assigns, and what its instances do if they are no Modules."""
    assigned = accesses.assigned_names(q.project, cls)
    for name, bindings in cls.index.bindings.items():
        stores = [b for b in bindings if isinstance(b, ast.Name) and syntax.value_of(b)]
        if stores and name not in assigned:
            yield name, list(stores)
    for name in assigned if assigned and is_helper(q, cls) else ():
        writes = (each.node for each in accesses.own_accesses(q.project, cls, name) if each.value)
        yield name, [node for node in writes if not reach.runs(q, node, Search.NEAR)]


def is_helper(q: Questions, cls: Class) -> bool:
    """Whether instances are no Modules, but a Module keeps one."""
    if instances.is_module(q, cls):
        return False
    for made in filter(None, map(syntax.call_of, callers.class_mentions(q, cls, Search.PROJECT))):
        owner = scope_of(made).owner
        if owner and owner is not cls and in_init(made) and instances.is_module(q, owner):
            return True
    return False


def _is_given(q: Questions, stores: list[ast.AST], kinds: tuple[Kind, ...]) -> bool:
    passed = [value for store in stores for value in q.values(store) if value.is_argument]
    return any(has(q.given(value), *kinds) for value in passed)


def by_setattr(q: Questions, cls: Class) -> Iterator[Slot]:
    """What a Module stores with `setattr(self, name, value)`. The value stands for the store."""
    for call in cls.calls_named("setattr"):
        if len(call.args) == 3 and self_class(call.args[0]) is cls and instances.is_module(q, cls):
            key = call.args[1]
            reads = tuple(read for read in _reads_by_name(q, cls, key) if reach.runs(q, read))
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
