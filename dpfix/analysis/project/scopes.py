"""Modules, classes and functions, each with an index of what stands directly in it."""

from __future__ import annotations

import ast
import os
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

from dpfix.analysis.project import syntax
from dpfix.analysis.project.files import File, find_word
from dpfix.analysis.project.syntax import Def

_NO_NODES = {"ctx", "op", "ops", "id", "attr", "arg", "kind", "type_comment"}
_FIELDS: dict[type, list[str]] = {}
_OUTER_FIELDS = {
    ast.FunctionDef: ["decorator_list"],
    ast.AsyncFunctionDef: ["decorator_list"],
    ast.ClassDef: ["keywords", "bases", "decorator_list"],
    ast.Lambda: [],
}
_NAMED_IN: dict[type, str] = {ast.arg: "arg", ast.MatchMapping: "rest"}
_NAMED_IN |= dict.fromkeys([ast.MatchAs, ast.MatchStar, ast.ExceptHandler], "name")
_LONGEST_NAME = 80
Node = TypeVar("Node", bound=ast.AST)


class ByName(dict[str, list[Node]]):
    """Looking up a name that has no nodes gives none, and adds no key."""

    def __missing__(self, name: str) -> list[Node]:
        return []

    def add(self, name: str, node: Node) -> None:
        self.setdefault(name, []).append(node)


class Index:
    def __init__(self, scope: Scope, owner: Any, fields: tuple[str, ...]) -> None:
        """Index some fields of a node, and tell each node in them its parent, field and scope."""
        self.loads: ByName[ast.Name] = ByName()
        self.bindings: ByName[ast.AST] = ByName()
        self.attributes: ByName[ast.Attribute] = ByName()
        self.spelled: ByName[ast.AST] = ByName()
        """The strings, imports and class patterns that spell a name."""
        self.calls: list[ast.Call] = []
        self.returns: list[ast.Return] = []
        self.yields: list[ast.Yield | ast.YieldFrom] = []
        self.inner: list[Scope] = []
        self.declared: dict[str, ast.stmt] = {}
        """The `global` or `nonlocal` statement of each name that has one."""
        pending: list[Any] = []
        _push(pending, scope, owner, fields[::-1])
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ast.Name:
                (self.loads if type(node.ctx) is ast.Load else self.bindings).add(node.id, node)
                continue
            if kind is ast.Constant:
                if type(node.value) is str and len(node.value) <= _LONGEST_NAME:
                    for word in node.value.split("."):
                        self.spelled.add(word, node)
                continue
            if kind is ast.Attribute:
                self.attributes.add(node.attr, node)
            elif kind is ast.Call:
                self.calls.append(node)
            else:
                self._note(scope, node, kind)
            if kind not in _FIELDS:
                inner = [field for field in kind._fields[::-1] if field not in _NO_NODES]
                _FIELDS[kind] = _OUTER_FIELDS.get(kind, inner)
            _push(pending, scope, node, _FIELDS[kind])

    def _note(self, scope: Scope, node: Any, kind: type) -> None:
        if kind in _NAMED_IN:
            if name := getattr(node, _NAMED_IN[kind]):
                self.bindings.add(name, node)
        elif kind in _OUTER_FIELDS:
            node._opens = (Class if kind is ast.ClassDef else Function)(node, scope)
            self.inner.append(node._opens)
            self.bindings.add(node._opens.name, node)
        elif kind is ast.Return:
            self.returns.append(node)
        elif kind is ast.alias:
            self.bindings.add(name_of(node), node)
            self.spelled.add(node.name, node)
        elif kind is ast.Yield or kind is ast.YieldFrom:
            self.yields.append(node)
        elif kind is ast.Global or kind is ast.Nonlocal:
            self.declared.update(dict.fromkeys(node.names, node))
        elif kind is ast.MatchClass:
            for name in node.kwd_attrs:
                self.spelled.add(name, node)

    def mentions(self, name: str) -> list[ast.expr]:
        """Where a name is read as a variable, or stands as an attribute."""
        return [*self.loads[name], *self.attributes[name]]


def _push(pending: list[Any], scope: Scope, node: Any, fields: Any) -> None:
    child: Any
    for field in fields:
        inner = getattr(node, field, None)
        if not inner:
            continue
        for child in inner[::-1] if type(inner) is list else (inner,):
            if hasattr(child, "_fields"):
                child._parent, child._field, child._scope = node, field, scope
                pending.append(child)


def name_of(binding: Any) -> str:
    if isinstance(binding, ast.alias):
        return binding.asname or binding.name.partition(".")[0]
    return str(getattr(binding, _NAMED_IN.get(type(binding), "id"), None) or binding.name)


def scope_of(node: Any) -> Scope:
    """The scope whose code holds a node. A comprehension is no scope here."""
    scope: Scope = node._scope
    return scope


def scope_for(definition: Any) -> Scope:
    """The scope that a `def`, `lambda` or `class` opens."""
    scope: Scope = definition._opens
    return scope


def file_of(node: ast.AST) -> File:
    return scope_of(node).file


def in_same_scope(one: ast.AST, other: ast.AST) -> bool:
    return scope_of(one) is scope_of(other)


def in_init(node: ast.AST) -> bool:
    return scope_of(node).name == "__init__"


class Scope:
    outer: Scope | None = None
    owner: Class | None = None
    """The class that this scope is, or is inside."""
    module: Module
    name = ""

    def __init__(self, node: Any, outer: Scope) -> None:
        self.file: File = outer.file
        self.node, self.outer, self.owner, self.module = node, outer, outer.owner, outer.module

    @cached_property
    def index(self) -> Index:
        return Index(self, self.node, ("body",))

    def walk(self) -> Iterator[Scope]:
        """This scope and all in it."""
        yield self
        for inner in self.index.inner:
            yield from inner.walk()

    def scopes_with(self, word: str) -> list[Scope]:
        """This scope and all in it, but perhaps not the functions whose text lacks a word."""
        return list(self.walk())

    def attributes(self, name: str) -> list[ast.Attribute]:
        """Each `x.name` in this scope or one in it."""
        return [node for scope in self.scopes_with(name) for node in scope.index.attributes[name]]

    def calls_named(self, name: str) -> list[ast.Call]:
        """Each `name()` and `x.name()` in this scope or one in it."""
        nodes = (node for scope in self.scopes_with(name) for node in scope.index.mentions(name))
        return list(filter(None, map(syntax.call_of, nodes)))

    def all_calls(self) -> list[ast.Call]:
        return [call for scope in self.walk() for call in scope.index.calls]

    def unused_name(self, name: str) -> str:
        while any(name in s.index.bindings or name in s.index.loads for s in self.walk()):
            name += "_"
        return name


class _Namespace(Scope):
    """A module or a class. Its text tells which of its functions need not even be parsed."""

    @cached_property
    def _layout(self) -> tuple[list[int], list[Scope], list[Scope]]:
        """Where its classes and `def`s start, those themselves, and what else is in it."""
        named, others = list[Scope](), list[Scope]()
        for inner in self.index.inner:
            if isinstance(inner.node, ast.Lambda):
                others += inner.walk()
            else:
                named.append(inner)
        named.sort(key=lambda inner: inner.node.lineno)
        return [self.file.line_start(inner.node.lineno) for inner in named], named, others

    def _search(self, word: str, also: str, at: int, end: int) -> list[Scope]:
        text, (starts, named, others) = self.file.text, self._layout
        outside, functions = [self, *others], list[Scope]()
        while named and (at := find_word(text, word, max(at, starts[0]), end)) >= 0:
            following = bisect_right(starts, at)
            inner, stop = (
                named[following - 1],
                starts[following] if following < len(starts) else end,
            )
            if isinstance(inner, Class):
                for scope in inner._search(word, also, at, stop):
                    (outside if isinstance(scope, Class) else functions).append(scope)
            elif at < (last := self.file.extent(inner.node).end):
                if not also or text.find(also, starts[following - 1], last) >= 0:
                    functions += inner.walk()
            at = stop
        return outside + functions


class Module(_Namespace):
    def __init__(self, file: File, *, is_lazy: bool) -> None:
        self.file, self.module, self.is_lazy = file, self, is_lazy
        self._scopes_with: dict[tuple[str, str], list[Scope]] = {}
        self._attributes: dict[str, list[ast.Attribute]] = {}
        self._is_broken = False

    @cached_property
    def index(self) -> Index:
        if not hasattr(self, "node"):
            self._take(
                self.file.outline() if self.is_lazy else self.file.tree() or self.file.outline()
            )
        return Index(self, self.node, ("body",))

    def _take(self, tree: ast.Module | None) -> None:
        self.node, self._is_broken = tree or ast.Module([], []), tree is None

    @cached_property
    def is_readable(self) -> bool:
        """Whether all of it can be parsed. What is parsed for that is kept."""
        if not hasattr(self, "node") and (tree := self.file.tree()):
            self._take(tree)
            return True
        pending: list[Scope] = [self]
        for scope in pending:
            for inner in scope.index.inner:
                if isinstance(inner, Class):
                    pending.append(inner)
                elif isinstance(inner.node, Def) and not self.file.complete(inner.node):
                    return False
        return not self._is_broken

    def parse_whole(self) -> None:
        """For a file of which all is needed. Raises what `ast.parse` does."""
        if not self.is_readable:
            self.file.parse()

    def scopes_with(self, word: str, also: str = "") -> list[Scope]:
        """`also` spares the functions whose text lacks a second word."""
        if not self.is_lazy:
            return list(self.walk())
        if (word, also) not in self._scopes_with:
            self._scopes_with[word, also] = self._search(word, also, 0, len(self.file.text))
        return self._scopes_with[word, also]

    def attributes(self, name: str) -> list[ast.Attribute]:
        if name not in self._attributes:
            self._attributes[name] = super().attributes(name)
        return self._attributes[name]

    def unseen(self, why: str = "") -> syntax.Unseen:
        why = why or f"{os.path.basename(self.file.path)} mentions it, but cannot be read"
        node = syntax.Unseen(lineno=1, col_offset=0, end_lineno=1, end_col_offset=0)
        vars(node).update(_parent=ast.Module([], []), _field="body", _scope=self, why=why)
        return node


class Function(Scope):
    """A `def` or a `lambda`."""

    outer: Scope
    node: Def | ast.Lambda

    def __init__(self, node: Def | ast.Lambda, outer: Scope) -> None:
        super().__init__(node, outer)
        self.name = getattr(node, "name", "<lambda>")
        self.decorators: list[ast.expr] = getattr(node, "decorator_list", [])
        self._marks = {syntax.last_name(decorator) for decorator in self.decorators}

    @cached_property
    def index(self) -> Index:
        if not (isinstance(self.node, ast.Lambda) or self.file.complete(self.node)):
            self.node.body = [ast.Return(self.module.unseen(), **_place_of(self.node))]
        return Index(self, self.node, ("args", "returns", "body"))

    @property
    def signature(self) -> ast.arguments:
        _ = self.index  # A stub has no parameters until it is parsed.
        return self.node.args

    @property
    def positional(self) -> list[ast.arg]:
        return self.signature.posonlyargs + self.signature.args

    def is_marked(self, *decorators: str) -> bool:
        return not self._marks.isdisjoint(decorators)

    @property
    def is_method(self) -> bool:
        return isinstance(self.outer, Class)

    @cached_property
    def receiver(self) -> ast.arg | None:
        """The `self` parameter of an instance method."""
        is_bound = self.is_method and not self.is_marked("staticmethod", "classmethod")
        return self.positional[0] if is_bound and self.positional else None

    @property
    def inputs(self) -> list[ast.arg]:
        """The parameters, but for `self`, `*args` and `**kwargs`."""
        return self.positional[bool(self.receiver) :] + self.signature.kwonlyargs

    @property
    def is_property(self) -> bool:
        return any(name.endswith("property") or name == "setter" for name in self._marks)

    @property
    def results(self) -> list[ast.expr]:
        """The expressions that it returns."""
        returns = self.index.returns
        if isinstance(self.node, ast.Lambda):
            return [self.node.body]
        return [statement.value for statement in returns if statement.value]

    def default(self, parameter: ast.arg) -> ast.expr | None:
        args = self.signature
        defaults = dict(zip(self.positional[::-1], args.defaults[::-1], strict=False))
        by_keyword = dict(zip(args.kwonlyargs, args.kw_defaults, strict=True))
        return defaults.get(parameter) or by_keyword.get(parameter)

    @property
    def hint(self) -> ast.expr | None:
        """The annotation of what it returns."""
        _ = self.index
        return getattr(self.node, "returns", None)

    @property
    def defaults(self) -> list[ast.expr]:
        return [*self.signature.defaults, *filter(None, self.signature.kw_defaults)]


def _place_of(node: ast.AST) -> dict[str, Any]:
    return {name: getattr(node, name) for name in node._attributes}


class Class(_Namespace):
    outer: Scope
    owner: Class
    node: ast.ClassDef

    def __init__(self, node: ast.ClassDef, outer: Scope) -> None:
        super().__init__(node, outer)
        self.owner, self.name = self, node.name

    def method(self, name: str) -> Function | None:
        definitions = [node for node in self.index.bindings[name] if isinstance(node, Def)]
        methods = [scope for scope in map(scope_for, definitions) if isinstance(scope, Function)]
        main = [m for m in methods if not m.is_marked("overload", "setter", "deleter")]
        return main[-1] if main else None

    @cached_property
    def _end(self) -> int:
        """An outline has the last function shorter than it is."""
        _, named, _ = self._layout
        last = [
            s._end if isinstance(s, Class) else self.file.extent(s.node).end for s in named[-1:]
        ]
        return max([*last, self.file.line_start(syntax.end(self.node)[0] + 1)])

    def scopes_with(self, word: str) -> list[Scope]:
        return self._search(word, "", 0, self._end) if self.module.is_lazy else list(self.walk())

    def mangled(self, name: str) -> str:
        is_private = name.startswith("__") and not name.endswith("__")
        return f"_{self.name.lstrip('_')}{name}" if is_private else name


def function_of(node: ast.AST) -> Function | None:
    scope = scope_of(node)
    return scope if isinstance(scope, Function) else None


def default_of(node: ast.AST) -> ast.expr | None:
    """The default value, if the node is a function's parameter and has one."""
    function = function_of(node)
    return function.default(node) if function and isinstance(node, ast.arg) else None


@syntax.kept_on_the_node
def self_class(node: ast.AST) -> Class | None:
    """The class whose instance `self` or `super()` stands for."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "super":
        return scope_of(node).owner
    if not isinstance(node, ast.Name):
        return None
    scope: Scope | None = scope_of(node)
    while scope and node.id not in scope.index.bindings:
        scope = scope.outer
    if isinstance(scope, Function) and scope.receiver and scope.receiver.arg == node.id:
        return scope.owner
    return None


def own_name(node: ast.AST) -> str | None:
    """The `name` of `self.name`."""
    return node.attr if isinstance(node, ast.Attribute) and self_class(node.value) else None
