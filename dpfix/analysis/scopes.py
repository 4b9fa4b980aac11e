"""Modules, classes and functions, each with an index of the names used directly in it."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from dpfix.analysis import tree
from dpfix.analysis.tree import Def

if TYPE_CHECKING:
    from dpfix.analysis.files import Block, File

_NO_NODES = {"ctx", "op", "ops", "id", "attr", "arg", "kind", "type_comment"}
_WORD = re.compile(r"\w+|\*")
_PLAIN_ASSIGNMENT = re.compile(r"\w+ = (?:[^\w\s]|\w+[(\"])")
_FIELDS: dict[type, list[str]] = {ast.Constant: []}


def scope_of(node: Any) -> Scope:
    """The scope whose code holds a node. Lambdas and comprehensions are no scopes here."""
    return node._scope  # type: ignore[no-any-return]


def scope_for(definition: Any) -> Scope:
    """The scope that a `def` or `class` statement opens."""
    if not hasattr(definition, "_opens"):
        outer = scope_of(definition)
        if isinstance(definition, ast.ClassDef):
            block = outer.file.block_at(outer.file.line_start(definition.lineno))
            top = block.cls if isinstance(outer, ModuleScope) else None
            opened: Scope = top if top and top.node is definition else Class(definition, outer)
        else:
            opened = Function(definition, outer)
        definition._opens = opened
    return definition._opens  # type: ignore[no-any-return]


def file_of(node: ast.AST) -> File:
    return scope_of(node).file


def code(node: ast.AST) -> str:
    return file_of(node).code(node)


class Index:
    def __init__(self) -> None:
        self.loads: dict[str, list[ast.Name]] = defaultdict(list)
        self.bindings: dict[str, list[ast.AST]] = defaultdict(list)
        self.attributes: dict[str, list[ast.Attribute]] = defaultdict(list)
        self.calls: list[ast.Call] = []
        self.returns: list[ast.Return] = []
        self.definitions: list[Def | ast.ClassDef] = []

    def add(self, scope: Scope, owner: ast.AST, field: str, nodes: list[Any]) -> None:
        pending: list[tuple[Any, Any, str]] = [(node, owner, field) for node in reversed(nodes)]
        while pending:
            node, outer, held_in = pending.pop()
            node._parent, node._field, node._scope = outer, held_in, scope
            kind = type(node)
            if kind is ast.Name:
                (self.loads if type(node.ctx) is ast.Load else self.bindings)[node.id].append(node)
                continue
            fields = _FIELDS.get(kind)
            if fields is None:
                fields = _FIELDS[kind] = [f for f in kind._fields[::-1] if f not in _NO_NODES]
            if kind is ast.Attribute:
                self.attributes[node.attr].append(node)
            elif kind is ast.Call:
                self.calls.append(node)
            elif kind is ast.arg:
                self.bindings[node.arg].append(node)
            elif kind is ast.Return:
                self.returns.append(node)
            elif kind is ast.alias:
                self.bindings[node.asname or node.name.partition(".")[0]].append(node)
            elif kind in (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef):
                self.bindings[node.name].append(node)
                self.definitions.append(node)
                fields = ["decorator_list"]
            for name in fields:
                inner = getattr(node, name)
                if type(inner) is list:
                    pending += [(n, node, name) for n in inner[::-1] if isinstance(n, ast.AST)]
                elif isinstance(inner, ast.AST):
                    pending.append((inner, node, name))


class Scope:
    file: File
    outer: Scope | None = None
    name = ""
    _spans: list[tuple[int, int, ast.AST]] = []  # noqa: RUF012

    @cached_property
    def index(self) -> Index:
        return Index()

    @property
    def text(self) -> str:
        return self.file.text

    @property
    def definitions(self) -> list[Def | ast.ClassDef]:
        return self.index.definitions

    @property
    def owner(self) -> Class | None:
        """The class that this scope is, or is inside."""
        return self.outer.owner if self.outer else None

    def bindings(self, name: str) -> list[ast.AST]:
        return self.index.bindings.get(name, [])

    def walk(self, mentioning: str = "") -> Iterator[Scope]:
        """This scope and those in it, skipping any whose text lacks a word."""
        yield self
        if not self.definitions:
            return
        spans, text = self._layout(), self.file.text
        at = text.find(mentioning, spans[0][0], spans[-1][1])
        while at >= 0:
            start, end, definition = spans[bisect_right(spans, at, key=itemgetter(1))]
            if at >= start:
                yield from scope_for(definition).walk(mentioning)
            after = end if at >= start else start
            at = text.find(mentioning, after, spans[-1][1]) if after < spans[-1][1] else -1

    def inner_at(self, offset: int) -> Scope | None:
        """The function or class, defined directly in this scope, that holds a position."""
        spans = self._layout()
        i = bisect_right(spans, offset, key=itemgetter(1))
        return scope_for(spans[i][2]) if i < len(spans) and spans[i][0] <= offset else None

    def _layout(self) -> list[tuple[int, int, ast.AST]]:
        if len(self._spans) != len(self.definitions):
            spans = [(*self.file.span(definition), definition) for definition in self.definitions]
            self._spans = sorted(spans, key=itemgetter(0))
        return self._spans

    def loads(self, name: str) -> list[ast.Name]:
        return [node for scope in self.walk(name) for node in scope.index.loads.get(name, [])]

    def attributes(self, name: str) -> list[ast.Attribute]:
        scopes = self.walk(f".{name}")
        return [node for scope in scopes for node in scope.index.attributes.get(name, [])]

    def calls(self, name: str) -> list[ast.Call]:
        """The calls of `name` and `anything.name`, in nested scopes too."""
        callees = [*self.loads(name), *self.attributes(name)]
        return sorted(filter(None, map(tree.call_of, callees)), key=tree.start)


class ModuleScope(Scope):
    """The top level of a file. Its index grows as blocks are parsed."""

    def __init__(self, file: File) -> None:
        self.file = file
        self._node = ast.Module([], [])

    def adopt(self, statements: list[ast.stmt]) -> None:
        new = [statement for statement in statements if not hasattr(statement, "_scope")]
        self.index.add(self, self._node, "body", new)

    @cached_property
    def _blocks_by_name(self) -> dict[str, list[Block]]:
        found = defaultdict(list)
        for block in self.file.blocks:
            text = "" if block.name else block.text
            head = text.partition("=")[0] if _PLAIN_ASSIGNMENT.match(text) else text
            for name in [block.name] if block.name else set(_WORD.findall(head)):
                found[name].append(block)
        return found

    def blocks_binding(self, name: str) -> list[Block]:
        """The definitions of a name, then the other top-level statements that mention it."""
        return sorted(self._blocks_by_name.get(name, []), key=lambda block: not block.name)

    def bindings(self, name: str) -> list[ast.AST]:
        for block in self.blocks_binding(name):
            block.statements  # noqa: B018
        return sorted(super().bindings(name), key=tree.start)

    def walk(self, mentioning: str = "") -> Iterator[Scope]:
        for block in self.file.blocks:
            if self.file.text.find(mentioning, block.start, block.end) >= 0:
                block.statements  # noqa: B018
        return super().walk(mentioning)


class Function(Scope):
    outer: Scope

    def __init__(self, node: Def, outer: Scope) -> None:
        self.node, self.outer, self.file, self.name = node, outer, outer.file, node.name
        self.decorators = [tree.last_name(decorator) for decorator in node.decorator_list]
        self.index = Index()
        self.index.add(self, node, "args", [node.args])
        self.index.add(self, node, "returns", [node.returns] if node.returns else [])
        self.index.add(self, node, "body", node.body)

    @property
    def text(self) -> str:
        return self.file.code(self.node)

    @property
    def positional(self) -> list[ast.arg]:
        return self.node.args.posonlyargs + self.node.args.args

    @cached_property
    def receiver(self) -> ast.arg | None:
        """The `self` parameter of an instance method."""
        is_plain = not {"staticmethod", "classmethod"} & set(self.decorators)
        is_method = isinstance(self.outer, Class) and is_plain
        return self.positional[0] if is_method and self.positional else None

    @property
    def is_property(self) -> bool:
        return any(name.endswith("property") or name == "setter" for name in self.decorators)

    def default(self, parameter: ast.arg) -> ast.expr | None:
        args = self.node.args
        defaults = dict(zip(self.positional[::-1], args.defaults[::-1], strict=False))
        by_keyword = dict(zip(args.kwonlyargs, args.kw_defaults, strict=True))
        return defaults.get(parameter) or by_keyword.get(parameter)

    def bind(self, call: ast.Call) -> dict[ast.arg, ast.expr]:
        """Match a call's arguments with this function's parameters."""
        positional = self.positional
        passes_self = call.args and is_self(call.args[0]) and self._is_named_by_class(call)
        if (self.receiver and not passes_self) or "classmethod" in self.decorators:
            positional = positional[1:]
        bound = {}
        for parameter, argument in zip(positional, call.args, strict=False):
            if isinstance(argument, ast.Starred):
                break
            bound[parameter] = argument
        for parameter in self.node.args.args + self.node.args.kwonlyargs:
            if value := tree.keyword(call, parameter.arg):
                bound[parameter] = value
        return bound

    def _is_named_by_class(self, call: ast.Call) -> bool:
        func = call.func
        return (
            isinstance(func, ast.Attribute)
            and func.attr == self.name
            and tree.last_name(func.value)[:1].isupper()
        )


class Registration(NamedTuple):
    call: ast.Call
    name: ast.expr
    value: ast.expr

    @property
    def is_buffer(self) -> bool:
        return tree.last_name(self.call) == "register_buffer"


class Class(Scope):
    outer: Scope

    def __init__(self, header: ast.ClassDef, outer: Scope, block: Block | None = None) -> None:
        self.name, self.bases = header.name, header.bases
        self.outer, self.file = outer, outer.file
        self._header, self._block = header, block
        self._has: dict[str, bool] = {}
        self._own: dict[str, list[ast.Attribute]] = {}

    @cached_property
    def node(self) -> ast.ClassDef:
        for statement in self._block.statements if self._block else []:
            if isinstance(statement, ast.ClassDef) and statement.name == self.name:
                statement._opens = self  # type: ignore[attr-defined]
                return statement
        if self._block:
            self._header.body = []  # The file does not parse.
        return self._header

    @cached_property
    def index(self) -> Index:
        index = Index()
        index.add(self, self.node, "body", self.node.body)
        return index

    @cached_property
    def text(self) -> str:
        return self._block.text if self._block else self.file.code(self.node)

    @property
    def owner(self) -> Class:
        return self

    def has(self, text: str) -> bool:
        """Whether the class's text contains some other. Large base classes are asked often."""
        if text not in self._has:
            self._has[text] = text in self.text
        return self._has[text]

    def spells(self, name: str) -> bool:
        return self.has(f'"{name}"') or self.has(f"'{name}'")

    def method(self, name: str) -> Function | None:
        if not self.has(f"def {name}"):
            return None
        definitions = [node for node in self.bindings(name) if isinstance(node, Def)]
        methods = [scope for scope in map(scope_for, definitions) if isinstance(scope, Function)]
        main = [m for m in methods if not {"overload", "setter", "deleter"} & set(m.decorators)]
        return main[-1] if main else None

    def own_attributes(self, name: str) -> list[ast.Attribute]:
        """Each `self.name` and `super().name` in the methods of this class."""
        if name not in self._own:
            nodes = self.attributes(name) if self.has(f".{name}") else []
            own = [node for node in nodes if self_class(node.value) is self]
            self._own[name] = sorted(own, key=tree.start)
        return self._own[name]

    @cached_property
    def attribute_names(self) -> list[str]:
        """The names that the class assigns on anything, `self` included."""
        indexes = [scope.index.attributes for scope in self.walk("=")]
        stored = (
            name for index in indexes for name in index if any(map(tree.is_store, index[name]))
        )
        return sorted(set(stored))

    @cached_property
    def dynamic_reads(self) -> list[ast.Call]:
        """Each `getattr(self, name)` whose name is computed."""
        if not re.search(r"getattr\(\s*self,\s*(?![\"']\w+[\"']\s*[,)]|\s)", self.text):
            return []
        calls = [call for scope in self.walk("getattr(") for call in scope.index.calls]
        named = [call for call in calls if tree.last_name(call) == "getattr" and len(call.args) > 1]
        return [call for call in named if is_self(call.args[0])]

    @cached_property
    def registrations(self) -> list[Registration]:
        """Each `self.add_module(name, value)`, `setattr(self, name, value)` and the like."""
        found = []
        for how in ("add_module", "register_module", "register_parameter", "register_buffer"):
            for call in filter(None, map(tree.call_of, self.own_attributes(how))):
                found.append((call, tree.arguments(call)))
        for call in self.calls("setattr") if "setattr" in self.text else []:
            if call.args and self_class(call.args[0]) is self:
                found.append((call, call.args[1:]))
        for call in self.calls("__setattr__") if ".__setattr__" in self.text else []:
            if isinstance(call.func, ast.Attribute) and isinstance(call.func.value, ast.Name):
                found += [(call, call.args)] * is_self(call.func.value)
        return [Registration(call, args[0], args[1]) for call, args in found if len(args) > 1]


def self_class(node: ast.AST) -> Class | None:
    """The class whose instance `self` or `super()` stands for."""
    scope: Scope | None = scope_of(node)
    if isinstance(node, ast.Call) and tree.last_name(node) == "super":
        return scope_of(node).owner
    if isinstance(node, ast.Name):
        while scope and not scope.index.bindings.get(node.id):
            scope = scope.outer
        if isinstance(scope, Function) and scope.receiver and scope.receiver.arg == node.id:
            shadows = scope.bindings(node.id)[1:]
            if not any(tree.is_inside(node, tree.statement_of(other)) for other in shadows):
                return scope.owner
    return None


def is_self(node: ast.AST) -> bool:
    return self_class(node) is not None


def own_name(node: ast.AST) -> str | None:
    """The `name` of `self.name`."""
    return node.attr if isinstance(node, ast.Attribute) and is_self(node.value) else None


def function_of(node: ast.AST) -> Function | None:
    scope = scope_of(node)
    return scope if isinstance(scope, Function) else None
