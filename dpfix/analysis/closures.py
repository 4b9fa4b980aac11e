"""What a stored callable keeps of the module that made it."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from dpfix.analysis import tree, variables
from dpfix.analysis.names import local_definitions
from dpfix.analysis.scopes import Function, Scope, is_self, own_name, scope_for, scope_of
from dpfix.analysis.value import TENSORS, Kind, Value, has

if TYPE_CHECKING:
    from dpfix.analysis.facts import Facts

_MODULE_STATE = (Kind.MODULE, Kind.PARAMETER, Kind.BUFFER)


def captured(function: ast.AST) -> list[ast.Name]:
    """The reads, in a lambda or nested function, of the variables of a function around it."""
    if isinstance(function, tree.Def):
        scopes = scope_for(function).walk()
        names = [name for scope in scopes for loads in scope.index.loads.values() for name in loads]
    else:
        names = [name for name in tree.find_all(function, ast.Name) if tree.is_load(name)]
    return [
        name
        for name in sorted(names, key=tree.start)
        if any(not tree.is_inside(binding, function) for binding in local_definitions(name))
    ]


def _site(node: ast.AST, other: ast.AST) -> ast.AST:
    """A node, or the nested function around it that stands in the same scope as another."""
    while scope_of(node) is not scope_of(other) and isinstance(inner := scope_of(node), Function):
        node = inner.node
    return node


def definition_of(value: Value) -> ast.AST | None:
    """The lambda or nested function that a value is."""
    if isinstance(value.ref, Function) and isinstance(value.ref.outer, Function):
        return value.ref.node
    return value.node if isinstance(value.node, ast.Lambda) else None


class Closures:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._open: set[Value] = set()

    def held(self, value: Value) -> list[ast.expr]:
        """The expressions through which a callable keeps the original module or a part of it."""
        if value in self._open:
            return []
        self._open.add(value)
        found = self._held(value)
        self._open.remove(value)
        return found

    def _held(self, value: Value) -> list[ast.expr]:
        node = value.node
        if value.kind is Kind.METHOD:
            if not isinstance(node, ast.Attribute):
                return [node] if isinstance(node, ast.Call) else []  # getattr(self, name)
            is_module = is_self(node.value) or any(
                owner.kind is Kind.MODULE or (owner.is_member and owner.kind is Kind.UNKNOWN)
                for owner in self._facts.values.of(node.value)
            )
            return [node] if is_module else []
        if value.kind is not Kind.FUNCTION:
            return []
        parts: list[ast.expr] = []
        if function := definition_of(value):
            parts += captured(function)
        elif value.dotted == "functools.partial" and isinstance(node, ast.Call):
            parts += tree.arguments(node)
        if parts and isinstance(value.via, ast.Call):
            parts += self._given_to_factory(parts, value.via)
        return [part for part in parts if self.is_state(part)]

    def _given_to_factory(self, parts: list[ast.expr], call: ast.Call) -> list[ast.expr]:
        used = {
            b for part in parts if isinstance(part, ast.Name) for b in variables.definitions(part)
        }
        return [
            argument
            for callee in self._facts.values.of(call.func)
            if isinstance(callee.ref, Function)
            for parameter, argument in callee.ref.bind(call).items()
            if parameter in used
        ]

    def is_state(self, node: ast.expr) -> bool:
        """Whether an expression gives the module, a part of it, or a callable that keeps one."""
        if is_self(node) or self.registered_as(node):
            return True
        values = self._facts.values.of(node)
        leaves = self._facts.contents.all_leaves(values)
        return any(
            (leaf.kind in _MODULE_STATE and (leaf.is_member or not self._is_weightless(leaf)))
            or self.held(leaf)
            for leaf in leaves
        )

    def _is_weightless(self, value: Value) -> bool:
        return self._facts.ownership.is_weightless(value)

    def registered_as(self, node: ast.expr) -> str | None:
        """For a local alias of a child, parameter or buffer, the path that gives it from `self`."""
        bindings = local_definitions(node) if isinstance(node, ast.Name) else []
        if len(bindings) != 1:
            return None
        values, source = self._facts.values.of(node), tree.value_of(bindings[0])
        uses = variables.uses(bindings[0])
        for use in uses:
            call = tree.call_taking(use)
            if (
                call
                and tree.last_name(call) == "register_buffer"
                and is_self(getattr(call.func, "value", call))
                and tree.runs_whenever(call, _site(node, call))
            ):
                return tree.string_of(call.args[0])
        is_called = has(values, Kind.UNKNOWN) and any(map(tree.call_of, uses))
        if not has(values, *_MODULE_STATE) and not (is_called and isinstance(source, ast.Call)):
            return None
        if isinstance(source, ast.Attribute | ast.Subscript) and is_self(tree.root_of(source)):
            is_fixed = all(is_self(name) for name in tree.find_all(source, ast.Name))
            return ast.unparse(source).partition(".")[2] if is_fixed else None
        targets = [t for n in [*uses, *([source] if source else [])] for t in tree.targets_of(n)]
        certain = [target for target in targets if tree.runs_whenever(target, _site(node, target))]
        return next(filter(None, map(own_name, certain)), None)

    def uses_device_state(self, node: ast.expr) -> bool:
        """Whether what `held` found touches a tensor, as opposed to only settings."""
        attribute = tree.attribute_on(node) if is_self(node) else node
        if not isinstance(attribute, ast.Attribute):
            return True
        return self._is_stateful(attribute, set())

    def _is_stateful(self, node: ast.Attribute, seen: set[Scope]) -> bool:
        for value in self._facts.values.of(node):
            if value.kind is Kind.METHOD:
                if not isinstance(value.ref, Function) or self._method_is_stateful(value.ref, seen):
                    return True
            elif value.kind is Kind.UNKNOWN:
                is_inherited = value.node is node and node.attr != "training"
                if (
                    is_inherited
                    or getattr(value.node, "annotation", None)
                    or tree.call_of(node)
                    or "device" in node.attr
                ):
                    return True
            elif any(
                leaf.kind in TENSORS or (leaf.kind is Kind.MODULE and not self._is_weightless(leaf))
                for leaf in self._facts.contents.leaves(value)
            ):
                return True
        return False

    def _method_is_stateful(self, method: Function, seen: set[Scope]) -> bool:
        if method in seen or not method.receiver:
            return False
        seen.add(method)
        if "super(" in method.text:
            return True
        attributes = map(tree.attribute_on, variables.uses(method.receiver))
        return any(node is None or self._is_stateful(node, seen) for node in attributes)
