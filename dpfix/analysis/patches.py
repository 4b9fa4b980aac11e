"""Recognises a method that is saved, replaced for a while, and put back."""

from __future__ import annotations

import ast

from dpfix.analysis import tree, variables
from dpfix.analysis.scopes import Scope, scope_of


def saved_by(store: ast.Attribute) -> ast.Attribute | None:
    """For `m.forward = old`, the `m.forward` that `old` was read from in the same function."""
    value = tree.value_of(store)
    source = variables.sole_value(value) if isinstance(value, ast.Name) else None
    is_same = isinstance(source, ast.Attribute) and tree.same(source, store)
    if is_same and isinstance(source, ast.Attribute) and scope_of(source) is scope_of(store):
        return source
    return None


def removals(scope: Scope, name: str) -> list[ast.expr]:
    """Each `del m.name`, `delattr(m, "name")` and `vars(m).pop("name")` in a scope."""
    found: list[ast.expr] = [n for n in scope.attributes(name) if isinstance(n.ctx, ast.Del)]
    for function in (
        ("delattr", "pop") if f'{name}"' in scope.text or f"{name}'" in scope.text else ()
    ):
        found += [c for c in scope.calls(function) if name in map(tree.string_of, c.args[:2])]
    return found


def is_removed_afterwards(site: ast.expr, name: str) -> bool:
    """Whether the function that attaches a method also takes it off again."""
    return any(tree.start(node) > tree.start(site) for node in removals(scope_of(site), name))


def temporary_stores(stores: list[ast.Attribute]) -> set[ast.Attribute]:
    """The assignments that put a saved method back, and those that they undo."""
    found = set()
    for restore in stores:
        if saved := saved_by(restore):
            found |= {
                store
                for store in stores
                if tree.same(store, restore)
                and scope_of(store) is scope_of(restore)
                and tree.start(tree.statement_of(saved)) <= tree.start(store) <= tree.start(restore)
            }
    return found
