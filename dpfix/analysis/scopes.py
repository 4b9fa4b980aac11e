"""Modules, classes and functions, each with an index of the names used directly in it."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right, insort
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from dpfix.analysis import tree
from dpfix.analysis.blocks import Block, Outline
from dpfix.analysis.index import Index
from dpfix.analysis.tree import Def

if TYPE_CHECKING:
    from dpfix.analysis.files import File


_IS_ASSIGNED = re.compile(
    r"[ \t]*(?:[-+*/|&%@^<>]*=(?!=)|:.*=)|[,)\]][\w.,\s()\[\]*]*?[\s)\]]=(?!=)"
)


def scope_of(node: Any) -> Scope:
    """The scope whose code holds a node. Lambdas and comprehensions are no scopes here."""
    return node._scope  # type: ignore[no-any-return]


def scope_for(definition: Any) -> Scope:
    """The scope that a `def` or `class` statement opens."""
    if not hasattr(definition, "_opens"):
        outer = scope_of(definition)
        is_class = isinstance(definition, ast.ClassDef)
        definition._opens = (Class if is_class else Function)(definition, outer)
    return definition._opens  # type: ignore[no-any-return]


def file_of(node: ast.AST) -> File:
    return scope_of(node).file


def code(node: ast.AST) -> str:
    return file_of(node).code(node)


class Scope:
    """With an outline, its index grows as blocks are parsed."""

    outer: Scope | None = None
    name = ""

    def __init__(self, file: File, node: ast.AST) -> None:
        self.file, self._node, self.index = file, node, Index()
        self._spans: list[tuple[int, int, ast.AST]] = []

    @cached_property
    def outline(self) -> Outline | None:
        return None

    def adopt(self, statements: list[ast.stmt]) -> None:
        new = [statement for statement in statements if not hasattr(statement, "_scope")]
        self.index.add(self, self._node, "body", new)

    def open_class(self, header: ast.ClassDef, block: Block, body: int, indent: str) -> Class:
        header._opens = Class(header, self, (block, body, indent))  # type: ignore[attr-defined]
        return header._opens  # type: ignore[attr-defined,no-any-return]

    @property
    def text(self) -> str:
        return self.file.text

    @property
    def owner(self) -> Class | None:
        """The class that this scope is, or is inside."""
        return self.outer.owner if self.outer else None

    def bindings(self, name: str) -> list[ast.AST]:
        if not self.outline:
            return self.index.bindings.get(name, [])
        for block in self.outline.binding(name):
            block.load()
        return sorted(self.index.bindings.get(name, []), key=tree.start)

    def walk(self, mentioning: str = "") -> Iterator[Scope]:
        """This scope and those in it, skipping any whose text lacks a word."""
        if self.outline:
            self.outline.load(mentioning)
        yield self
        if not self.index.definitions:
            return
        spans, find = self._layout(), self.file.find
        last = spans[-1][1]
        at = find(mentioning, spans[0][0], last)
        while at >= 0:
            start, end, definition = spans[bisect_right(spans, at, key=itemgetter(1))]
            if at >= start:
                yield from scope_for(definition).walk(mentioning)
            after = end if at >= start else start
            at = find(mentioning, after, last) if after < last else -1

    def inner_at(self, offset: int) -> Scope | None:
        """The function or class, defined directly in this scope, that holds a position."""
        if self.outline:
            self.outline.at(offset).load()
        spans = self._layout()
        i = bisect_right(spans, offset, key=itemgetter(1))
        return scope_for(spans[i][2]) if i < len(spans) and spans[i][0] <= offset else None

    def _layout(self) -> list[tuple[int, int, ast.AST]]:
        for definition in self.index.definitions[len(self._spans) :]:
            insort(self._spans, (*self.file.span(definition), definition), key=itemgetter(0))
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
    @cached_property
    def outline(self) -> Outline:
        return Outline(self, 0, len(self.file.text), cut=self.file.is_lazy)


class Function(Scope):
    outer: Scope

    def __init__(self, node: Def, outer: Scope) -> None:
        super().__init__(outer.file, node)
        self.node, self.outer, self.name = node, outer, node.name
        self.decorators = [tree.last_name(decorator) for decorator in node.decorator_list]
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

    def receiving(self, call: ast.Call, argument: ast.AST) -> list[ast.arg]:
        """The parameter that one argument of a call goes to, if that is known."""
        return [parameter for parameter, given in self.bind(call).items() if given is argument]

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

    def __init__(
        self, header: ast.ClassDef, outer: Scope, unparsed: tuple[Block, int, str] | None = None
    ):
        """`unparsed` has the class's block, and the offset and indentation of its body."""
        super().__init__(outer.file, header)
        self.header, self.name, self.bases, self.outer = header, header.name, header.bases, outer
        self._unparsed = unparsed
        self._has: dict[str, bool] = {}
        self._targets: dict[str, list[ast.Attribute]] = {}
        self._own: dict[str, list[ast.Attribute]] = {}
        if not unparsed:
            self.adopt(header.body)

    @cached_property
    def outline(self) -> Outline | None:
        if not self._unparsed:
            return None
        block, body, indent = self._unparsed
        block.load()  # The class takes its place in the module first.
        return Outline(self, body, block.end, indent)

    @property
    def node(self) -> ast.ClassDef:
        """The `class` statement, in its place in the file. Its body may be missing."""
        if self._unparsed:
            self._unparsed[0].load()
        return self.header

    def statements(self) -> Iterator[ast.stmt]:
        for block in self.outline.blocks if self.outline else ():
            yield from block.load()
        yield from self.header.body

    @cached_property
    def _span(self) -> tuple[int, int]:
        block = self._unparsed and self._unparsed[0]
        return (block.start, block.end) if block else self.file.span(self.header)

    @cached_property
    def method_names(self) -> list[str]:
        return list(dict.fromkeys(re.findall(r"def (\w+)", self.text)))

    @cached_property
    def text(self) -> str:
        return self.file.text[slice(*self._span)]

    @property
    def owner(self) -> Class:
        return self

    def has(self, text: str) -> bool:
        """Whether the class's text contains some other. Large base classes are asked often."""
        if text not in self._has:
            self._has[text] = self.file.find(text, *self._span) >= 0
        return self._has[text]

    @cached_property
    def builders(self) -> list[str]:
        """The names of the classes and functions in its file that construct it."""
        return [b.name for b in self.file.blocks if b.name and f"{self.name}(" in b.text]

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

    def own_targets(self, name: str) -> list[ast.Attribute]:
        """Each `self.name` that is assigned to. Methods that only read it are not parsed."""
        if name not in self._targets:
            text, found = self.file.text, self.file.find_all(f".{name}", *self._span)
            offsets = [at for at in found if _IS_ASSIGNED.match(text, at + len(name) + 1)]
            nodes = [
                n for s in self.file.scopes_at(offsets) for n in s.index.attributes.get(name, [])
            ]
            own = [node for node in nodes if tree.is_store(node) and self_class(node.value) is self]
            self._targets[name] = sorted(own, key=tree.start)
        return self._targets[name]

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


def default_of(node: ast.AST) -> ast.expr | None:
    """The default value, if the node is a function's parameter and has one."""
    function = function_of(node)
    return function.default(node) if function and isinstance(node, ast.arg) else None
