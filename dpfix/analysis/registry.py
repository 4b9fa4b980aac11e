"""What a class registers as children and parameters, and where."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from dpfix.analysis import torchlib, tree
from dpfix.analysis.scopes import Class
from dpfix.analysis.value import Kind, Value, has, only

if TYPE_CHECKING:
    from dpfix.analysis.facts import Facts


class Registry:
    def __init__(self, facts: Facts, cls: Class) -> None:
        self._facts, self._cls = facts, cls

    @cached_property
    def _entries(self) -> dict[ast.AST, list[tuple[Value, ast.AST]]]:
        entries: dict[ast.AST, list[tuple[Value, ast.AST]]] = {}
        for site, values in self._sites():
            pending = [value for value in values if not value.is_container]
            seen = set(pending)
            for value in pending:
                entries.setdefault(value.node, []).append((value, site))
                inner = [child for child in self._children(value) if child not in seen]
                seen.update(inner)
                pending += inner
        return entries

    def _sites(self) -> Iterator[tuple[ast.AST, list[Value]]]:
        cls, values = self._cls, self._facts.values
        for registration in cls.registrations:
            if not registration.is_buffer:
                yield registration.call, values.of(registration.value)
        for name in cls.attribute_names:
            for store in self._facts.attribute(cls, name).final_stores:
                yield store, values.of(store)
        bases = map(torchlib.nn_name, self._facts.classes.outside_bases(cls))
        for name in (
            ("append", "extend", "__init__") if torchlib.MODULE_CONTAINERS & {*bases} else ()
        ):
            for call in filter(None, map(tree.call_of, cls.own_attributes(name))):
                given = self._facts.contents.each(call.args)
                yield call, self._facts.contents.all_leaves(given)

    def _children(self, value: Value) -> list[Value]:
        if value.kind is not Kind.MODULE or value.depth:
            return []
        contents = self._facts.contents
        if torchlib.nn_name(value.dotted) in torchlib.MODULE_CONTAINERS:
            return contents.items(value)
        init = (
            self._facts.classes.method(value.ref, "__init__")
            if isinstance(value.ref, Class)
            else None
        )
        if not (init and init.owner and isinstance(value.node, ast.Call)):
            return []
        values, registry = self._facts.values, self._facts.ownership.registry(init.owner)
        adopted = []
        for parameter, argument in init.bind(value.node).items():
            given = values.of(argument)
            if has(given, Kind.MODULE) and registry.adopts(parameter, 0):
                adopted += given
            elif any(each.is_container for each in given) and registry.adopts(parameter, 1):
                adopted += contents.all_leaves(given)
        return adopted

    def adopts(self, parameter: ast.arg, depth: int) -> bool:
        """Whether the class registers a constructor argument, or what is inside it."""
        pending = [
            value for _, values in self._sites() for value in values if not value.is_container
        ]
        pending += [
            item
            for v in pending
            if v.dotted and not v.depth
            for item in self._facts.contents.items(v)
        ]
        return any(value.node is parameter and value.depth == depth for value in pending)

    def _matches(self, leaf: Value) -> list[tuple[Value, ast.AST]]:
        return [
            (value, site)
            for value, site in self._entries.get(leaf.node, [])
            if value.is_same_object(leaf)
            or (leaf.depth > value.depth and value.kind is Kind.MODULE)
        ]

    def names(self, leaf: Value) -> bool:
        return any(value.is_same_object(leaf) for value in self._named.get(leaf.node, []))

    @cached_property
    def _named(self) -> dict[ast.AST, list[Value]]:
        named: dict[ast.AST, list[Value]] = {}
        for _, values in self._sites():
            for value in values:
                if not value.is_container and not value.is_member:
                    named.setdefault(value.node, []).append(value)
        return named

    def holds(self, leaf: Value, is_called: bool) -> bool:
        return any(
            value.kind is not Kind.UNKNOWN
            or tree.last_name(site) in ("add_module", "register_module", "register_parameter")
            or (is_called and not only(self._facts.usage.from_callers(value), Kind.FUNCTION))
            for value, site in self._matches(leaf)
        )

    def holds_sometimes(self, leaf: Value) -> bool:
        sites = [site for _, site in self._matches(leaf)]
        if leaf.is_member or not sites or len(sites) > 1:
            return False
        made = set(tree.conditions(leaf.via or leaf.node))
        extra = [test for test in tree.conditions(sites[0]) if test not in made]
        is_kept_there = any(
            set(extra) <= set(tree.conditions(alias))
            for alias in self._facts.contents.aliases(leaf.via or leaf.node)
            if tree.last_name(tree.call_taking(alias) or alias) in ("append", "insert")
        )
        return not is_kept_there and any(not _is_type_test(test) for test in extra)


def _is_type_test(test: ast.expr) -> bool:
    is_none_test = isinstance(test, ast.Compare) and tree.is_none(test.comparators[0])
    return is_none_test or tree.last_name(test) == "isinstance"
