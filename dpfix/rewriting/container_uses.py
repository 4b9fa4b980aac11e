"""Adapts the code that uses a container once it is registered, or declines where it cannot."""

from __future__ import annotations

import ast
from typing import Protocol

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.contents import addition
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import Function, code, own_name, scope_of
from dpfix.analysis.torchlib import words
from dpfix.analysis.value import CONTAINERS, Kind, Value, has, only
from dpfix.findings import Edit
from dpfix.rewriting import edits
from dpfix.rewriting.edits import Decline, where

_ACCEPTS_ANY_ITERABLE = words(
    "len enumerate zip reversed list tuple iter any all sum map filter sorted bool print chain "
    "dict set zip_longest islice cycle ModuleList ModuleDict ParameterList ParameterDict extend"
)
_DISPLAYS = ast.List | ast.Tuple | ast.Dict | ast.ListComp | ast.DictComp


class Conversion(Protocol):
    """A use can add a nested list, which must be converted in turn."""

    of_parameters: bool
    converted: set[ast.expr]

    def add(self, node: ast.AST, edit: Edit) -> None: ...
    def convert_elements(self, node: ast.expr) -> None: ...
    def convert_item(self, node: ast.expr) -> None: ...


class Uses:
    def __init__(self, facts: Facts, attribute: Attribute, conversion: Conversion) -> None:
        self._facts, self._attribute, self._conversion = facts, attribute, conversion
        self._seen: set[ast.expr] = set()

    def adapt(self, node: ast.expr, values: list[Value]) -> None:
        """Check or adapt what is done with an expression that now gives a registered container."""
        contents = self._facts.contents
        inner = [item for value in values for item in contents.items(value) if item.is_container]
        for alias in contents.aliases(node):
            if alias not in self._seen:
                self._seen.add(alias)
                self._check_use(alias, values, bool(inner))
                for element in contents.elements(alias) if inner else []:
                    if not tree.call_of(element):
                        self.adapt(element, inner)

    def _check_use(self, node: ast.expr, values: list[Value], is_nested: bool) -> None:
        outer = tree.parent(node)
        if added := addition(node):
            self._check_addition(node, *added, is_nested)
        elif isinstance(outer, ast.Subscript):
            if isinstance(outer.slice, ast.Slice):
                self._check_slice(node, outer, values)
            elif self._conversion.of_parameters and (
                isinstance(outer.ctx, ast.Del) or _is_tried_as_key(outer)
            ):
                raise Decline(f"at {where(node)}, a container of parameters would raise otherwise")
        elif isinstance(outer, ast.Attribute):
            self._check_method(node, outer, values)
        elif call := tree.call_taking(node):
            self._check_argument(node, call, values)
        elif isinstance(outer, ast.Compare):
            if isinstance(outer.ops[0], ast.Eq | ast.NotEq):
                self._read_as_plain(node, values)
        elif _is_operand(node):
            self._read_as_plain(node, values)
        elif isinstance(outer, ast.Return):
            self._check_returned(node, values)
        elif targets := tree.targets_of(node):
            others = [t for t in targets if isinstance(t, ast.Attribute | ast.Subscript)]
            if any(own_name(t) != self._attribute.name for t in others):
                if node not in self._conversion.converted:
                    raise Decline(f"{where(node)} stores it under another name")
        elif isinstance(outer, _DISPLAYS):
            if node not in self._conversion.converted and not isinstance(outer, ast.Dict):
                raise Decline(f"{where(node)} puts it in another container")

    def _check_addition(
        self, node: ast.expr, added: ast.expr, is_batch: bool, is_nested: bool
    ) -> None:
        outer, call = tree.parent(node), tree.method_call_on(node)
        name = tree.last_name(call) if call else ""
        is_front = call and name == "insert" and code(call.args[0]) == "0"
        is_unsupported = name not in ("", "append", "extend", "update") and not is_front
        is_repeat = isinstance(outer, ast.AugAssign) and not isinstance(outer.op, ast.Add)
        if is_unsupported or is_repeat or (isinstance(outer, ast.Subscript) and is_batch):
            raise Decline(f"{where(node)} changes it in a way that only a plain container allows")
        if is_front and self._conversion.of_parameters:
            raise Decline("a `ParameterList` has no `insert`")
        if self._facts.reach.runs(node):
            raise Decline(f"{where(node)} changes it while the model runs")
        values = self._facts.values.of(added)
        leaves = self._facts.contents.all_leaves(values)
        if has(leaves, Kind.FUNCTION, Kind.METHOD, Kind.TENSOR, Kind.OBJECT):
            raise Decline(f"{where(node)} adds something that is no module")
        if name == "update" and self._conversion.of_parameters and has(values, Kind.DICT):
            # It would sort the keys of a dict.
            self._conversion.add(added, edits.replace(added, "dict(_0_).items()", added))
        if is_nested and is_batch:
            self._conversion.convert_elements(added)
        elif is_nested:
            self._conversion.convert_item(added)

    def _check_slice(self, node: ast.expr, outer: ast.Subscript, values: list[Value]) -> None:
        if not tree.is_load(outer):
            raise Decline(f"{where(node)} changes a slice of it")
        is_iterated = tree.field_of(outer) == "iter" or (
            tree.last_name(tree.call_taking(outer) or outer) in _ACCEPTS_ANY_ITERABLE
        )
        # On a replica, a slice of a ParameterList cuts the gradients.
        if self._conversion.of_parameters or not is_iterated:
            self._read_as_plain(node, values)

    def _check_method(self, node: ast.expr, outer: ast.Attribute, values: list[Value]) -> None:
        call, of_parameters = tree.call_of(outer), self._conversion.of_parameters
        if outer.attr in ("index", "count", "copy", "get"):
            self._read_as_plain(node, values)
        elif outer.attr == "pop" and call and not has(values, Kind.DICT) and not of_parameters:
            if not call.args:
                self._conversion.add(node, edits.replace(call, "_0_(-1)", outer))
        elif outer.attr in ("items", "values") and call and of_parameters:
            if tree.field_of(call) != "iter":  # These are generators, good for one pass.
                self._conversion.add(node, edits.wrap(call, "list"))
        elif outer.attr not in ("items", "keys", "values"):
            raise Decline(f"{where(node)} calls `{outer.attr}`, which would no longer work")

    def _check_argument(self, node: ast.expr, call: ast.Call, values: list[Value]) -> None:
        name = tree.last_name(call)
        if name == "reversed" and has(values, Kind.DICT):
            raise Decline(f"{where(node)} reverses it, which only a plain dict allows")
        if (
            name == "sum"
            and call.args[1:]
            and has(self._facts.values.of(call.args[1]), *CONTAINERS)
        ):
            raise Decline(f"{where(node)} joins its elements, which only plain lists allow")
        if name in _ACCEPTS_ANY_ITERABLE or node in self._conversion.converted:
            return
        callees = [value.ref for value in self._facts.values.of(call.func)]
        functions = [callee for callee in callees if isinstance(callee, Function)]
        if functions and len(functions) == len(callees):
            for function in functions:
                parameters = function.receiving(call, node)
                if not parameters:
                    raise Decline(f"{where(node)} hands it to `{name}`, which may need a list")
                for use in variables.uses(parameters[0]):
                    self.adapt(use, values)
        elif name == "isinstance" or torchlib.makes_tensor(self._facts.names.dotted(call.func)):
            self._read_as_plain(node, values)
        else:
            raise Decline(f"{where(node)} hands it to `{name}`, which may need a plain container")

    def _check_returned(self, node: ast.expr, values: list[Value]) -> None:
        function = scope_of(node)
        is_getter = isinstance(function, Function) and function.is_property
        if isinstance(function, Function) and not is_getter:
            for call in self._facts.usage.calls(function):
                self.adapt(call, values)
        elif function.owner:
            for read in self._facts.attribute(function.owner, function.name).reads:
                self.adapt(read, values)

    def _read_as_plain(self, node: ast.expr, values: list[Value]) -> None:
        plain = _plain_type(values)
        stored = (v for store in self._attribute.stores for v in self._facts.values.of(store))
        is_certain = all(value.is_container for value in stored)
        if not is_certain or not self._is_always_ours(node) or scope_of(node).bindings(plain):
            raise Decline(f"{where(node)} needs a plain {plain}")
        template = "dict(_0_.items())" if plain == "dict" else f"{plain}(_0_)"
        self._conversion.add(node, edits.replace(node, template, node))

    def _is_always_ours(self, node: ast.expr) -> bool:
        """An argument may be something else on another call."""
        if isinstance(node, ast.Name):
            is_argument = any(isinstance(b, ast.arg) for b in variables.definitions(node))
            return scope_of(node).owner is self._attribute.cls and not is_argument
        return bool(own_name(node)) or isinstance(node, ast.Subscript)


def _plain_type(values: list[Value]) -> str:
    if has(values, Kind.DICT):
        return "dict"
    return "tuple" if only(values, Kind.TUPLE) else "list"


def _is_tried_as_key(node: ast.expr) -> bool:
    tries = [outer for outer in tree.branches(node) if isinstance(outer, ast.Try)]
    return any("KeyError" in code(handler) for outer in tries for handler in outer.handlers)


def _is_operand(node: ast.expr) -> bool:
    outer = tree.parent(node)
    is_added = isinstance(outer, ast.AugAssign) and tree.field_of(node) == "value"
    return is_added or isinstance(outer, ast.BinOp)
