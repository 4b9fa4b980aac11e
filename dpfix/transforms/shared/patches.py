"""Methods that are attached to one instance only for a while."""

from __future__ import annotations

import ast

from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Scope, scope_of


def saved_by(store: ast.Attribute) -> ast.Attribute | None:
    """For `m.forward = old`, the `m.forward` that `old` was read from in the same function."""
    value = syntax.value_of(store)
    source = variables.sole_value(value) if isinstance(value, ast.Name) else None
    is_same = isinstance(source, ast.Attribute) and syntax.same(source, store)
    return source if is_same and scope_of(source) is scope_of(store) else None  # type: ignore[arg-type,return-value]


def removals(scope: Scope, name: str) -> list[ast.AST]:
    """Each `del m.name`, `delattr(m, "name")` and `vars(m).pop("name")` in a scope."""
    found: list[ast.AST] = [
        n for n in scope.index.attributes.get(name, []) if isinstance(n.ctx, ast.Del)
    ]
    calls = map(syntax.call_taking, scope.index.spelled.get(name, []))
    return found + [call for call in calls if call and syntax.last_name(call) in ("delattr", "pop")]


def is_removed_afterwards(site: ast.AST, name: str) -> bool:
    return any(syntax.start(node) > syntax.start(site) for node in removals(scope_of(site), name))


def is_temporary(store: ast.Attribute) -> bool:
    """Whether a store puts a saved method back, or is undone later in its function."""
    restores = [n for n in scope_of(store).index.attributes[store.attr] if syntax.is_store(n)]
    return is_removed_afterwards(store, store.attr) or any(
        (saved := saved_by(restore))
        and syntax.same(store, restore)
        and syntax.start(syntax.statement_of(saved)) <= syntax.start(store) <= syntax.start(restore)
        for restore in restores
    )
