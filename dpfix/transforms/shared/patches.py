"""Methods that are attached to one instance only for a while."""

import ast

from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Scope, in_same_scope, scope_of


def saved_by(store: ast.AST) -> ast.Attribute | None:
    """For `m.forward = old`, the `m.forward` that `old` was read from in the same function."""
    value = syntax.value_of(store)
    source = variables.sole_value(value) if isinstance(value, ast.Name) else None
    if isinstance(source, ast.Attribute) and syntax.same(source, store):
        return source if in_same_scope(source, store) else None
    return None


def removals(scope: Scope, name: str) -> list[ast.AST]:
    """Each `del m.name`, `delattr(m, "name")` and `vars(m).pop("name")` in a scope."""
    deleted = [node for node in scope.index.attributes[name] if isinstance(node.ctx, ast.Del)]
    calls = filter(None, map(syntax.call_taking, scope.index.spelled[name]))
    return [*deleted, *(call for call in calls if syntax.last_name(call) in ("delattr", "pop"))]


def is_removed_afterwards(site: ast.AST, name: str) -> bool:
    return any(syntax.is_before(site, node) for node in removals(scope_of(site), name))


def is_temporary(store: ast.Attribute) -> bool:
    """Whether a store puts a saved method back, or is undone later in its function."""
    for restore in filter(syntax.is_store, scope_of(store).index.attributes[store.attr]):
        if (saved := saved_by(restore)) and syntax.same(store, restore):
            first = syntax.start(syntax.statement_of(saved))
            if first <= syntax.start(store) <= syntax.start(restore):
                return True
    return is_removed_afterwards(store, store.attr)
