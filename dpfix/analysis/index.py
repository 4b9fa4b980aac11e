"""The names, attributes and calls that stand directly in one scope."""

from __future__ import annotations

import ast
from collections import defaultdict
from typing import TYPE_CHECKING, Any

from dpfix.analysis.tree import Def

if TYPE_CHECKING:
    from dpfix.analysis.scopes import Scope

_NO_NODES = {"ctx", "op", "ops", "id", "attr", "arg", "kind", "type_comment"}
_FIELDS: dict[type, list[str]] = {ast.Constant: []}


class Index:
    def __init__(self) -> None:
        self.loads: dict[str, list[ast.Name]] = defaultdict(list)
        self.bindings: dict[str, list[ast.AST]] = defaultdict(list)
        self.attributes: dict[str, list[ast.Attribute]] = defaultdict(list)
        self.calls: list[ast.Call] = []
        self.returns: list[ast.Return] = []
        self.definitions: list[Def | ast.ClassDef] = []

    def add(self, scope: Scope, owner: ast.AST, field: str, nodes: list[Any]) -> None:
        """Index some nodes, and tell each its parent, the field that holds it, and its scope."""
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
            elif kind in (ast.MatchAs, ast.MatchStar) and node.name:
                self.bindings[node.name].append(node)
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
