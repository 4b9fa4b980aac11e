"""Whether what a plain container holds is also registered on the module that keeps it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.attributes import Attribute, is_assignment
from dpfix.analysis.registry import Registry
from dpfix.analysis.scopes import Class, file_of, scope_of
from dpfix.analysis.value import Kind, Value, has, only, unique

if TYPE_CHECKING:
    from dpfix.analysis.facts import Facts

_LAYER_NAME = re.compile(
    r"(?i)(conv|norm|block|layer|linear|module|net|attention|mlp)[a-z]*\w{0,3}$"
)
_LAYER_METHODS = ("forward", "encode", "parameters", "named_parameters")
_LOOKS_WITHOUT_RUNNING = torchlib.words("len isinstance type bool print repr str id hasattr range")


@dataclass
class Holding:
    """A plain container in an attribute, which code on a replica takes modules out of."""

    store: ast.Attribute
    containers: list[Value]
    registered: list[Value]
    """Modules and parameters that the module also holds under another name."""
    loose: list[Value]
    """Modules and parameters that nothing registers."""
    borrowed: list[Value]
    """Modules that belong to another module, or are that module."""
    others: list[Value]
    """Everything else but `None`."""


class Ownership:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._registries: dict[Class, Registry] = {}
        self._holdings: dict[Attribute, list[Holding]] = {}

    def holdings(self, attribute: Attribute) -> list[Holding]:
        if attribute not in self._holdings:
            self._holdings[attribute] = list(self._find_holdings(attribute))
        return self._holdings[attribute]

    def _find_holdings(self, attribute: Attribute) -> Iterator[Holding]:
        facts = self._facts
        for store in attribute.final_stores:
            values = facts.values.of(store)
            # A helper that gives one module, or else several to unpack, gave the one here.
            lone = {value.via for value in values if value.kind is Kind.MODULE and value.via}
            values = [v for v in values if v.kind is not Kind.TUPLE or v.via not in lone]
            containers = [value for value in values if self._may_be_container(value)]
            if not containers:
                continue
            is_passed_in = all(isinstance(value.node, ast.arg) for value in containers)
            is_opaque = not any(value.is_container for value in containers)
            if is_opaque and scope_of(store).name != "__init__":
                continue
            leaves = unique(leaf for value in containers for leaf in self._leaves(value))
            if not any(map(_may_be_layer, leaves)):
                continue
            near = facts.attribute(attribute.cls, attribute.name, quick=True)
            if self._is_wrapped_later(store, near):
                continue
            taken = [e for read in near.reads for e in self.taken_from(read)]
            if is_passed_in and not any(map(_is_used_as_layer, taken)):
                continue
            if not near.is_managed:
                holding = self._sort(store, containers, leaves, taken)
                has_modules = holding.registered or holding.loose or holding.borrowed
                if has_modules and not facts.reach.runs_nearby(store) and self.is_used(attribute):
                    yield holding

    @staticmethod
    def _may_be_container(value: Value) -> bool:
        is_unknown_argument = value.kind is Kind.UNKNOWN and isinstance(value.node, ast.arg)
        return value.is_container or (is_unknown_argument and not value.is_member)

    def _leaves(self, value: Value) -> list[Value]:
        contents = self._facts.contents
        return contents.leaves(value) if value.is_container else contents.items(value)

    def _is_wrapped_later(self, store: ast.Attribute, attribute: Attribute) -> bool:
        """`self.xs = nn.ModuleList(self.xs)`, here or in a subclass or a later method."""
        return any(
            other is not store
            and (value := tree.value_of(other))
            and has(self._facts.values.of(other), Kind.MODULE)
            and any(read in attribute.reads for read in variables.sources(value))
            and (scope_of(other) is not scope_of(store) or tree.start(other) > tree.start(store))
            and not (scope_of(other) is scope_of(store) and tree.exclude_each_other(store, other))
            for other in attribute.stores
        )

    def taken_from(self, container: ast.expr) -> list[ast.expr]:
        """The expressions that give an element of a container, at any depth."""
        contents = self._facts.contents
        found = [e for alias in contents.aliases(container) for e in contents.elements(alias)]
        seen = set(found)
        for element in found:
            inner = [e for e in contents.elements(element) if e not in seen]
            seen.update(inner)
            found += inner
        return found

    def is_used(self, attribute: Attribute) -> bool:
        """Whether a replica does more with the container than count it or read its keys."""
        reach = self._facts.reach
        if any(self._is_opened(read) and reach.runs(read) for read in attribute.reads):
            return True
        return any(
            self._is_opened(read) and reach.is_read_by_parent(read, attribute.cls)
            for read in self._facts.usage.outside(attribute.cls, attribute.name)
        )

    def _is_opened(self, read: ast.expr) -> bool:
        contents = self._facts.contents
        if any(self._does_work(element) for element in self.taken_from(read)):
            return True
        return any(_escapes(alias) or self._is_searched(alias) for alias in contents.aliases(read))

    def _is_searched(self, container: ast.expr) -> bool:
        """`layer in self.taps` is silently false for a replica's layer."""
        outer = tree.parent(container)
        is_test = isinstance(outer, ast.Compare) and isinstance(outer.ops[0], ast.In | ast.NotIn)
        return is_test and has(self._facts.values.of(getattr(outer, "left", outer)), Kind.MODULE)

    def _does_work(self, element: ast.expr) -> bool:
        outer, attribute = tree.parent(element), tree.attribute_on(element)
        if attribute:
            values = self._facts.values.of(attribute)
            is_tensor = has(values, Kind.PARAMETER, Kind.BUFFER, Kind.TENSOR)
            is_part = has(values, Kind.MODULE) or attribute.attr in ("weight", "bias")
            is_run = tree.call_of(attribute) and not only(
                self._facts.values.of(tree.parent(attribute)), Kind.CONSTANT
            )
            is_deeper = tree.attribute_on(attribute) and self._does_work(attribute)
            return bool(is_tensor or is_part or is_run or is_deeper)
        is_operand = isinstance(outer, ast.BinOp | ast.UnaryOp | ast.AugAssign)
        return bool(tree.call_of(element) or is_operand or _escapes(element))

    def _sort(
        self,
        store: ast.Attribute,
        containers: list[Value],
        leaves: list[Value],
        taken: list[ast.expr],
    ) -> Holding:
        cls = scope_of(store).owner
        assert cls
        holding = Holding(store, containers, [], [], [], [])
        is_called = any(map(_is_used_as_layer, taken))
        for leaf in leaves:
            if self._is_registered(leaf, cls, is_called):
                holding.registered.append(leaf)
            elif isinstance(leaf.node, ast.arg) and leaf.kind is not Kind.CONSTANT:
                self._sort_argument(holding, leaf, is_called)
            elif self.is_layer(leaf, is_called):
                holding.loose.append(leaf)
            elif not leaf.is_none:
                holding.others.append(leaf)
        return holding

    def _sort_argument(self, holding: Holding, leaf: Value, is_called: bool) -> None:
        usage = self._facts.usage
        wholes = usage.from_callers(Value(Kind.UNKNOWN, leaf.node)) if leaf.depth else []
        is_declared = any(value.is_container for value in self._facts.values.of(leaf.node))
        is_plain = is_declared or any(whole.is_container for whole in wholes)
        if wholes and (only(wholes, Kind.MODULE, Kind.CONSTANT) or not is_plain):
            return  # Nothing says that the callers pass a plain container.
        given = [v for g in usage.from_callers(leaf) for v in self._facts.contents.leaves(g)]
        for value in given:
            cls = scope_of(value.via or value.node).owner
            is_passed = not isinstance(value.node, ast.arg) or value.is_member
            if is_passed and cls and self._is_registered(value, cls, is_called):
                holding.borrowed.append(value)
            elif self.is_layer(value, is_called):
                holding.loose.append(value)
            elif leaf.kind in (Kind.MODULE, Kind.PARAMETER) and not value.is_none:
                holding.loose.append(leaf)
            elif not value.is_none:
                holding.others.append(value)

    def is_layer(self, value: Value, is_called: bool) -> bool:
        """A module or parameter, or the result of a call that by all signs makes one."""
        if value.kind in (Kind.MODULE, Kind.PARAMETER):
            return True
        made = value.via or value.node
        if value.kind is not Kind.UNKNOWN or not isinstance(made, ast.Call) or not is_called:
            return False
        return bool(_LAYER_NAME.search(tree.last_name(made))) or self.is_proven_layer(value)

    def is_proven_layer(self, value: Value) -> bool:
        """Whether it is known to be one, or the file registers what the same callee makes."""
        if value.kind is not Kind.UNKNOWN:
            return value.kind in (Kind.MODULE, Kind.PARAMETER)
        name = tree.last_name(value.via or value.node)
        for call in file_of(value.via or value.node).scope.calls(name) if name else []:
            outer = tree.enclosing(tree.parent(call), ast.Call)
            if outer and tree.last_name(outer) in torchlib.MODULE_CONTAINERS | {"add_module"}:
                return True
        return False

    def is_weightless(self, value: Value) -> bool:
        """Whether a module certainly holds no parameter, buffer or child with any."""
        if not isinstance(value.ref, Class):
            return torchlib.is_weightless(value.dotted)
        classes = self._facts.classes
        bases = classes.outside_bases(value.ref)
        if not all(base == "torch.nn.Module" or torchlib.is_weightless(base) for base in bases):
            return False
        for member in classes.lineage(value.ref):
            if member.registrations:
                return False
            for name in member.attribute_names:
                for store in filter(is_assignment, member.own_attributes(name)):
                    is_called = any(map(tree.call_of, member.own_attributes(name)))
                    if not all(_is_stateless(v, is_called) for v in self._facts.values.of(store)):
                        return False
        return True

    def _is_registered(self, leaf: Value, cls: Class, is_called: bool) -> bool:
        if leaf.is_member:
            is_known = leaf.kind in (Kind.MODULE, Kind.PARAMETER)
            if is_known or (leaf.kind is Kind.UNKNOWN and is_called and self._is_child(leaf)):
                return True
        if leaf.kind not in (Kind.MODULE, Kind.PARAMETER, Kind.UNKNOWN):
            return False
        if leaf.kind is Kind.UNKNOWN and not is_called and not cls.registrations:
            return False
        is_part = leaf.part_of and (is_called or leaf.kind is not Kind.UNKNOWN)
        return any(
            self.registry(cls).holds(v, is_called)
            for v in [leaf, *([leaf.part_of] if is_part and leaf.part_of else [])]
        )

    def registry(self, cls: Class) -> Registry:
        if cls not in self._registries:
            self._registries[cls] = Registry(self._facts, cls)
        return self._registries[cls]

    def is_direct_child(self, value: Value, cls: Class) -> bool:
        """Whether a module has a name of its own on the class, and is not inside a child."""
        return any(
            self.registry(member).names(value) for member in self._facts.classes.lineage(cls)
        )

    @staticmethod
    def _is_child(value: Value) -> bool:
        """An unknown member that was made by a call, or is part of a child: no stored function."""
        return isinstance(value.node, ast.Call | ast.Attribute) or bool(value.depth)

    def is_partly_registered(self, holding: Holding) -> bool:
        """Whether a condition may keep some element from being registered."""
        cls = scope_of(holding.store).owner
        return bool(cls and any(map(self.registry(cls).holds_sometimes, holding.registered)))


def _may_be_layer(value: Value) -> bool:
    is_traceable = value.is_member or isinstance(value.via or value.node, ast.Call | ast.arg)
    is_part = value.place is not None or value.part_of is not None
    return value.kind in (Kind.MODULE, Kind.PARAMETER) or (
        value.kind is Kind.UNKNOWN and (is_traceable or is_part or bool(value.depth))
    )


def _is_stateless(value: Value, is_called: bool) -> bool:
    if value.kind is Kind.UNKNOWN:
        return not is_called and not isinstance(value.node, ast.Call)
    return value.kind in (Kind.CONSTANT, Kind.FUNCTION) or torchlib.is_weightless(value.dotted)


def _is_used_as_layer(element: ast.expr) -> bool:
    attribute = tree.attribute_on(element)
    if attribute and (inner := tree.attribute_on(attribute)) and inner.attr in ("weight", "bias"):
        return True
    if attribute and tree.call_of(attribute) and attribute.attr.startswith(_LAYER_METHODS):
        return True
    return bool(tree.call_of(element)) or (attribute is not None and attribute.attr == "weight")


def _escapes(node: ast.expr) -> bool:
    """Whether a value is handed to other code."""
    outer = tree.parent(node)
    if isinstance(outer, ast.Starred | ast.Return | ast.BinOp | ast.List):
        return True
    call = tree.call_taking(node)
    if call and tree.last_name(call) in ("zip", "enumerate", "reversed", "list", "tuple", "iter"):
        return _escapes(call)
    return call is not None and tree.last_name(call) not in _LOOKS_WITHOUT_RUNNING
