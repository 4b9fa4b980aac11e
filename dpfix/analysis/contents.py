"""What containers hold: their first elements, and whatever is added through any alias."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.scopes import Function, file_of, own_name, scope_of
from dpfix.analysis.value import TENSORS, Kind, Value, has, only, unique

if TYPE_CHECKING:
    from dpfix.analysis.facts import Facts

_ROW = "row"
"""Marks the tuples that `zip`, `enumerate`, `items` and `named_...` yield."""
_MAX_NESTING, _MAX_ITEMS = 4, 40
ADDS_ONE = ("append", "appendleft", "insert", "add", "add_module", "setdefault")
ADDS_MANY = ("extend", "update")
_SAME_ELEMENTS = ("reversed", "sorted", "list", "tuple", "iter")


def addition(alias: ast.expr) -> tuple[ast.expr, bool] | None:
    """What this mention of a container puts in it, and whether that is a batch of items."""
    outer, call = tree.parent(alias), tree.method_call_on(alias)
    if call and call.args and tree.last_name(call) in ADDS_ONE + ADDS_MANY:
        return call.args[-1], tree.last_name(call) in ADDS_MANY
    if isinstance(outer, ast.AugAssign) and outer.target is alias:
        return outer.value, True
    if isinstance(outer, ast.Subscript) and outer.value is alias and tree.is_store(outer):
        value = tree.value_of(outer)
        return (value, isinstance(outer.slice, ast.Slice)) if value else None
    return None


def _copy_of(container: ast.expr) -> ast.expr | None:
    """The slice, copy or view around a container, which gives the same elements."""
    outer, call = tree.parent(container), tree.call_taking(container)
    if isinstance(outer, ast.Subscript) and outer.value is container:
        return outer if isinstance(outer.slice, ast.Slice) else None
    if isinstance(outer, ast.Dict) and (None, container) in zip(
        outer.keys, outer.values, strict=True
    ):
        return outer
    if method := tree.method_call_on(container):
        return method if tree.last_name(method) in ("values", "copy") else None
    return call if call and tree.last_name(call) in _SAME_ELEMENTS else None


class Contents:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._items: dict[Value, list[Value]] = {}
        self._elements: dict[ast.expr, list[ast.expr]] = {}
        self._aliases: dict[ast.AST, list[ast.expr]] = {}

    def aliases(self, node: ast.AST) -> list[ast.expr]:
        """The expressions, from this one on, that give the very same object."""
        if node not in self._aliases:
            found = self._aliases[node] = []
            found += variables.uses(node) if isinstance(node, ast.arg) else []
            found += [node] if isinstance(node, ast.expr) else []
            seen = set(found)
            for alias in found:
                for following in self._next_aliases(alias):
                    if following not in seen:
                        seen.add(following)
                        found.append(following)
        return self._aliases[node]

    def _next_aliases(self, node: ast.expr) -> Iterator[ast.expr]:
        outer = tree.parent(node)
        if isinstance(outer, ast.IfExp | ast.BoolOp) and tree.field_of(node) != "test":
            yield outer
        for target in tree.targets_of(node):
            yield from self.readers(target)

    def readers(self, target: ast.AST) -> list[ast.expr]:
        """The reads of the variable or `self` attribute that an assignment sets."""
        if isinstance(target, ast.Name):
            return [*variables.uses(target)]
        name, cls = own_name(target), scope_of(target).owner
        if not (name and cls):
            return []
        attribute = self._facts.attribute(cls, name, quick=True)
        here = [store for store in attribute.stores if scope_of(store) is scope_of(target)]
        return [
            read
            for read in attribute.reads
            if scope_of(read) is not scope_of(target)
            or len(here) == 1
            or target in variables.latest(here, read)
        ]

    def items(self, whole: Value) -> list[Value]:
        """The elements of a sequence, the values of a dict, or the children of a module."""
        if whole not in self._items:
            if (
                whole.is_container
                and not whole.via
                and (file := file_of(whole.node)) is not self._facts.file
            ):
                return self._facts.about(file, whole, lambda facts: facts.contents.items(whole))
            self._items[whole] = []
            items = unique(self._find_items(whole))
            if len(items) > _MAX_ITEMS and not has(items, Kind.MODULE, Kind.PARAMETER, Kind.METHOD):
                items = [Value(Kind.UNKNOWN, whole.node, depth=whole.depth + 1)]  # Bookkeeping.
            is_opaque = whole.kind in (Kind.MODULE, Kind.UNKNOWN) and not items
            if is_opaque and whole.depth < _MAX_NESTING:
                kind = Kind.PARAMETER if "Parameter" in whole.dotted else whole.kind
                items = [Value(kind, whole.node, depth=whole.depth + 1)]
            self._items[whole] = [
                item._replace(
                    via=whole.via or item.via, is_member=whole.is_member or item.is_member
                )
                for item in items
            ]
        return self._items[whole]

    def iterated(self, whole: Value) -> list[Value]:
        return self.keys(whole) if whole.kind is Kind.DICT else self.items(whole)

    def keys(self, whole: Value) -> list[Value]:
        if isinstance(whole.node, ast.Dict) and whole.node.keys and all(whole.node.keys):
            return [v for key in whole.node.keys if key for v in self._facts.values.of(key)]
        return [Value(Kind.CONSTANT, whole.node, depth=1)]

    def part(self, whole: Value, position: int) -> list[Value]:
        """One place of a tuple."""
        node = whole.node
        if whole.ref == _ROW:
            columns = self._columns(node)
            return columns[position] if -len(columns) <= position < len(columns) else []
        if isinstance(node, ast.Tuple | ast.List) and 0 <= position < len(node.elts):
            is_plain = not any(isinstance(element, ast.Starred) for element in node.elts)
            if not is_plain:
                return [Value(Kind.UNKNOWN, node, depth=1, place=position)]
            parts = self._facts.values.of(node.elts[position])
            return [part._replace(via=whole.via or part.via) for part in parts]
        items = self.items(whole)
        return [
            item._replace(place=position) if item.kind is Kind.UNKNOWN else item for item in items
        ]

    def leaves(self, whole: Value, depth: int = 0) -> list[Value]:
        """What nested plain containers hold in the end."""
        if not whole.is_container:
            return [whole]
        inner = self.items(whole) if depth < _MAX_NESTING else []
        return unique(leaf for item in inner for leaf in self.leaves(item, depth + 1))

    def all_leaves(self, values: Iterable[Value]) -> list[Value]:
        return [leaf for value in values for leaf in self.leaves(value)]

    def _inside(self, node: ast.AST) -> list[Value]:
        return [item for whole in self._facts.values.of(node) for item in self.items(whole)]

    def _through(self, node: ast.AST) -> list[Value]:
        return [item for whole in self._facts.values.of(node) for item in self.iterated(whole)]

    def each(self, elements: list[ast.expr]) -> list[Value]:
        return [
            value
            for element in elements
            for value in (
                self._through(element.value)
                if isinstance(element, ast.Starred)
                else self._facts.values.of(element)
            )
        ]

    def _find_items(self, whole: Value) -> Iterator[Value]:
        node = whole.node
        if whole.kind in TENSORS:
            yield Value(Kind.TENSOR, node, depth=1)
        elif whole.ref == _ROW:
            yield from (value for column in self._columns(node) for value in column)
        elif whole.is_container and (whole.depth or isinstance(node, ast.arg)):
            hint = getattr(node, "annotation", None)
            depth = whole.depth + (tree.field_of(node) not in ("vararg", "kwarg"))
            declared = self._facts.values.annotated(hint, node, depth) if hint else []
            yield from declared or [Value(Kind.UNKNOWN, node, depth=whole.depth + 1)]
        elif whole.is_container or torchlib.nn_name(whole.dotted) in torchlib.MODULE_CONTAINERS:
            if not whole.depth:
                yield from self._initial(whole)
                yield from self._added(whole)

    def _initial(self, whole: Value) -> list[Value]:
        node, values = whole.node, self._facts.values
        match node:
            case ast.List() | ast.Tuple() | ast.Set():
                return self.each(node.elts)
            case ast.Dict():
                pairs = zip(node.keys, node.values, strict=True)
                return [v for key, x in pairs for v in (values.of(x) if key else self._inside(x))]
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return values.of(node.elt)
            case ast.DictComp():
                return values.of(node.value)
            case ast.Subscript():
                return self._inside(node.value)
            case ast.BinOp(op=ast.Mult()):
                sides = values.of(node.left) + values.of(node.right)
                return [item for side in sides if side.is_container for item in self.items(side)]
            case ast.BinOp():
                return self._inside(node.left) + self._inside(node.right)
            case ast.Call():
                return self._built(whole, node)
        return []

    def _built(self, whole: Value, call: ast.Call) -> list[Value]:
        name = tree.last_name(call)
        if name in ("zip", "enumerate", "items") or name.startswith("named_"):
            return [Value(Kind.TUPLE, call, _ROW)]
        if name == "range":
            return [Value(Kind.CONSTANT, call, "int")]
        if name in torchlib.YIELDS_MODULES | torchlib.YIELDS_PARAMETERS:
            return self._members(call)
        if isinstance(call.func, ast.Attribute) and not call.args and not call.keywords:
            if name == "keys":
                return self._keys_of(call.func.value)
            return self._inside(call.func.value) if name in ("values", "copy") else []
        if name in ("deepcopy", "copy"):
            inner = self._inside(call.args[0])
            return inner if name == "copy" else [Value(v.kind, call, v.ref, depth=1) for v in inner]
        if name == "Sequential":
            children = self.each(call.args)
            return self.all_leaves(children)
        if whole.kind is Kind.DICT or name.endswith("Dict"):
            found = [v for k in call.keywords for v in self._facts.values.of(k.value)]
            return found + [v for source in call.args for v in self._mapped(source)]
        if name in ("chain", "list", "tuple", "set", "sorted", "reversed", "iter", "deque"):
            return [item for source in call.args for item in self._through(source)]
        if name == "filter":
            return [item for source in call.args[1:] for item in self._through(source)]
        if name == "map" and (made := self._made_by_map(call)):
            return made
        if name.endswith("List"):
            return [item for source in tree.arguments(call) for item in self._through(source)]
        return [Value(Kind.UNKNOWN, call, depth=1)]

    def _made_by_map(self, call: ast.Call) -> list[Value]:
        """The new layers that a class or lambda makes of plain settings."""
        given = [item for source in call.args[1:] for item in self._through(source)]
        if not only(given, Kind.CONSTANT):
            return []
        values = self._facts.values
        makers = [m for m in values.of(call.args[0]) if not isinstance(m.ref, Function)]
        return [value for maker in makers for value in values.result(maker, call)]

    def _mapped(self, source: ast.expr) -> list[Value]:
        """The values of a dict, or of the pairs that a dict is made from."""
        found = []
        for whole in self._facts.values.of(source):
            if whole.kind in (Kind.LIST, Kind.TUPLE):
                found += [value for pair in self.items(whole) for value in self.part(pair, 1)]
            elif whole.kind not in (Kind.FUNCTION, Kind.CLASS):
                found += self.items(whole)
        return found

    def _keys_of(self, node: ast.expr) -> list[Value]:
        return [key for whole in self._facts.values.of(node) for key in self.keys(whole)]

    def _members(self, call: ast.Call) -> list[Value]:
        assert isinstance(call.func, ast.Attribute)
        kind = Kind.PARAMETER if call.func.attr in torchlib.YIELDS_PARAMETERS else Kind.MODULE
        owners = self._facts.values.of(call.func.value)
        # Children count as the inside of their owner, wherever that is registered.
        return [
            Value(kind, owner.node, None, owner.via, owner.depth + 1, is_member=owner.is_member)
            for owner in owners
        ]

    def _columns(self, call: ast.AST) -> list[list[Value]]:
        assert isinstance(call, ast.Call)
        name = tree.last_name(call)
        if name == "zip":
            return [self._through(source) for source in call.args]
        if name == "enumerate":
            return [[Value(Kind.CONSTANT, call, "int")], *map(self._through, call.args[:1])]
        assert isinstance(call.func, ast.Attribute)
        if name == "items":
            return [self._keys_of(call.func.value), self._inside(call.func.value)]
        return [[Value(Kind.CONSTANT, call)], self._members(call)]

    def _added(self, whole: Value) -> Iterator[Value]:
        aliases = self.aliases(whole.node) + (self.aliases(whole.via) if whole.via else [])
        for alias in aliases + self._as_an_element(whole.node):
            if added := addition(alias):
                node, is_batch = added
                if not is_batch:
                    yield from self._facts.values.of(node)
                else:
                    yield from (
                        self._mapped(node) if whole.kind is Kind.DICT else self._through(node)
                    )

    def _as_an_element(self, node: ast.AST) -> list[ast.expr]:
        """For a list written inside another, the `outer[i]` and loop variables that give it."""
        outer, call = tree.parent(node), tree.call_taking(node)
        holders: list[ast.AST] = []
        filled = None
        if isinstance(outer, ast.List | ast.Tuple | ast.Dict | tree.Comprehension):
            holders = [] if isinstance(node, ast.expr) and tree.targets_of(node) else [outer]
        elif call and isinstance(call.func, ast.Attribute) and call.func.attr in ADDS_ONE:
            filled = call.func.value
        elif isinstance(outer, ast.Assign) and isinstance(outer.targets[0], ast.Subscript):
            filled = outer.targets[0].value
        if filled:
            holders = [value.node for value in self._facts.values.of(filled) if value.is_container]
        return [e for holder in holders for a in self.aliases(holder) for e in self.elements(a)]

    def elements(self, container: ast.expr) -> list[ast.expr]:
        """The expressions that take one element out of this mention of a container."""
        if container not in self._elements:
            self._elements[container] = []
            self._elements[container] = self._find_elements(container)
        return self._elements[container]

    def _find_elements(self, container: ast.expr) -> list[ast.expr]:
        outer, call = tree.parent(container), tree.call_taking(container)
        if copy := _copy_of(container):
            return [e for alias in self.aliases(copy) for e in self.elements(alias)]
        if isinstance(outer, ast.Subscript) and outer.value is container:
            return (
                self.aliases(outer) if not tree.is_store(outer) or tree.is_augmented(outer) else []
            )
        view = tree.method_call_on(container)
        if view and tree.last_name(view) == "get":
            return self.aliases(view)
        if view and tree.last_name(view) == "items":
            return self._read_from(self._column_targets(view, 1))
        if call and tree.last_name(call) == "next":
            return self.aliases(call)
        return self._read_from(self._loop_targets(container))

    def _loop_targets(self, iterable: ast.expr) -> list[ast.expr]:
        outer, call = tree.parent(iterable), tree.call_taking(iterable)
        if isinstance(outer, ast.For | ast.comprehension) and outer.iter is iterable:
            return [outer.target]
        if copy := _copy_of(iterable):
            return self._loop_targets(copy)
        if call and iterable in call.args and tree.last_name(call) in ("zip", "enumerate"):
            position = call.args.index(iterable) + (tree.last_name(call) == "enumerate")
            return self._column_targets(call, position)
        unpacked = [target for target in tree.targets_of(iterable) if isinstance(target, ast.Tuple)]
        return [element for target in unpacked for element in target.elts]

    def _column_targets(self, rows: ast.expr, position: int) -> list[ast.expr]:
        targets = [target for alias in self.aliases(rows) for target in self._loop_targets(alias)]
        return [t.elts[position] for t in targets if isinstance(t, ast.Tuple) and t.elts[position:]]

    def _read_from(self, targets: list[ast.expr]) -> list[ast.expr]:
        names = [name for target in targets for name in tree.find_all(target, ast.Name)]
        uses = [use for name in names if tree.is_store(name) for use in variables.uses(name)]
        return [alias for use in uses for alias in self.aliases(use)]
