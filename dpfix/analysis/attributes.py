"""An instance attribute, with every mention of it in the classes that can share the instance."""

from __future__ import annotations

import ast
from functools import cached_property

from dpfix.analysis import tree, variables
from dpfix.analysis.classes import Hierarchy
from dpfix.analysis.files import File
from dpfix.analysis.scopes import Class, Registration, scope_of


def is_assignment(node: ast.AST) -> bool:
    """Whether a target is given a new value: not `+=`, and not a bare annotation."""
    outer = tree.parent(node)
    is_bare = isinstance(outer, ast.AnnAssign) and outer.value is None
    return tree.is_store(node) and not tree.is_augmented(node) and not is_bare


def survivors(stores: list[ast.Attribute]) -> list[ast.Attribute]:
    """The assignments that no later one in the same method always replaces."""
    scopes = dict.fromkeys(map(scope_of, stores))
    groups = ([store for store in stores if scope_of(store) is scope] for scope in scopes)
    return [store for group in groups for store in variables.latest(group, None)]


class Attribute:
    def __init__(self, hierarchy: Hierarchy, cls: Class, name: str, within: File | None) -> None:
        """`within` keeps the search for subclasses to one file."""
        self._hierarchy, self.cls, self.name, self._within = hierarchy, cls, name, within

    def __str__(self) -> str:
        return f"{self.cls.name}.{self.name}"

    @cached_property
    def own_stores(self) -> list[ast.Attribute]:
        """The assignments in this class itself."""
        return [node for node in self.cls.own_targets(self.name) if is_assignment(node)]

    @cached_property
    def final_stores(self) -> list[ast.Attribute]:
        """Those that no later one replaces."""
        return survivors(self.own_stores)

    def _family(self, mentioning: str) -> list[Class]:
        if self.name.startswith("__") and not self.name.endswith("__"):
            return [self.cls]
        return list(self._hierarchy.family(self.cls, mentioning, self._within))

    @cached_property
    def _spelling_it(self) -> list[Class]:
        """The related classes that have the name in a string."""
        found = self._family(f'"{self.name}"') + self._family(f"'{self.name}'")
        return list(dict.fromkeys(found))

    @cached_property
    def mentions(self) -> list[ast.Attribute]:
        is_wide = not self._within and self._hierarchy.is_widely_inherited(self.cls)
        family = self._family(f"self.{self.name}" if is_wide else f".{self.name}")
        return [node for member in family for node in member.own_attributes(self.name)]

    @cached_property
    def stores(self) -> list[ast.Attribute]:
        return [node for node in self.mentions if is_assignment(node)]

    @cached_property
    def reads(self) -> list[ast.Attribute]:
        return [node for node in self.mentions if tree.is_load(node) or tree.is_augmented(node)]

    @property
    def is_deleted(self) -> bool:
        return any(isinstance(node.ctx, ast.Del) for node in self.mentions)

    @cached_property
    def registrations(self) -> list[Registration]:
        return [
            registration
            for member in self._spelling_it
            for registration in member.registrations
            if tree.string_of(registration.name) == self.name
        ]

    @cached_property
    def class_bindings(self) -> list[ast.AST]:
        """Methods, properties and class-level values of the same name."""
        return [
            binding
            for member in self._family(self.name)
            for binding in member.bindings(self.name)
            if not isinstance(binding, ast.Name) or is_assignment(binding)
        ]

    @property
    def is_managed(self) -> bool:
        """Whether a property or other descriptor decides what reading it gives."""
        return any(
            isinstance(tree.value_of(binding), ast.Call)
            or any("property" in tree.last_name(d) for d in getattr(binding, "decorator_list", []))
            for binding in self.class_bindings
        )

    @cached_property
    def by_string(self) -> list[ast.Call]:
        """Each `hasattr`, `getattr`, `setattr` and `delattr` that spells the name out."""
        return [
            call
            for member in self._spelling_it
            for function in ("hasattr", "getattr", "setattr", "delattr")
            for call in member.calls(function)
            if len(call.args) > 1 and tree.string_of(call.args[1]) == self.name
        ]
