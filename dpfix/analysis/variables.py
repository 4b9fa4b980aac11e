"""Which bindings a variable's use may see, and which uses may see a binding."""

from __future__ import annotations

import ast
from collections.abc import ItemsView, Sequence
from typing import Any, TypeVar

from dpfix.analysis import tree
from dpfix.analysis.scopes import Class, Scope, scope_of

N = TypeVar("N", bound=ast.AST)
Arms = ItemsView[ast.AST, str]


def _confined_to(binding: ast.AST) -> ast.AST | None:
    """The lambda or comprehension whose own variable this is."""
    outer = tree.parent(binding)
    while isinstance(outer, ast.Tuple | ast.List | ast.Starred):
        outer = tree.parent(outer)
    if isinstance(outer, ast.comprehension | ast.arguments):
        around = tree.parent(outer)
        return None if isinstance(around, tree.Def) else around
    return None


def _takes_effect(binding: ast.AST) -> tuple[int, int]:
    if isinstance(binding, ast.arg):
        return tree.start(binding)
    statement = tree.statement_of(binding)
    if isinstance(statement, ast.For) and tree.is_inside(binding, statement.target):
        return tree.end(statement.iter)
    if isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign | tree.Def):
        outer = tree.parent(binding)
        return tree.end(outer if isinstance(outer, ast.NamedExpr) else statement)
    return tree.end(binding)


def _place(use: ast.AST | None) -> tuple[tuple[int, int], Arms]:
    """A use's position and the branches it is in. None stands for the end of the function."""
    return (tree.start(use), tree.branches(use).items()) if use else ((1 << 60, 0), {}.items())


def latest(bindings: Sequence[N], use: ast.AST | None) -> list[N]:
    """Of one function's bindings of a name, those that hold at a use, or else at its end."""
    here, around = _place(use)
    before: list[N] = []
    after = []
    for binding in sorted(bindings, key=_takes_effect):
        if _takes_effect(binding) > here:
            after.append(binding)
        elif not (use and tree.exclude_each_other(binding, use)):
            whole = _certain_statement(binding, around, bindings)
            before = [old for old in before if not _is_replaced(old, binding, whole)] + [binding]
    if use and after:
        loops = [outer for outer, _ in around if isinstance(outer, tree.Loop)]
        if before and tree.runs_whenever(before[0], use):
            loops = [loop for loop in loops if not tree.is_inside(before[0], loop)]
        before += [b for b in after if any(tree.is_inside(b, loop) for loop in loops)]
    return before


def _is_replaced(old: ast.AST, new: ast.AST, whole: ast.AST | None) -> bool:
    if tree.is_augmented(new):
        return False
    return tree.runs_whenever(new, old) or bool(whole and not tree.is_inside(old, whole))


def _certain_statement(
    binding: ast.AST, around: Arms, bindings: Sequence[ast.AST]
) -> ast.AST | None:
    """The binding, or an `if` around it that binds the name in every arm, if it precedes a use."""
    if tree.branches(binding).items() <= around:
        return binding
    statements = {tree.statement_of(other) for other in bindings if not tree.is_augmented(other)}
    for outer in tree.branches(binding):
        is_before = isinstance(outer, ast.If) and outer not in dict(around)
        if (
            is_before
            and tree.branches(outer).items() <= around
            and _always_binds([outer], statements)
        ):
            return outer
    return None


def _always_binds(body: Sequence[ast.AST], statements: set[ast.stmt]) -> bool:
    return any(
        isinstance(node, ast.Raise | ast.Return)
        or (node in statements and not isinstance(node, tree.Loop))
        or (isinstance(node, ast.With) and _always_binds(node.body, statements))
        or (
            isinstance(node, ast.If)
            and _always_binds(node.body, statements)
            and _always_binds(node.orelse, statements)
        )
        for node in body
    )


def is_always_set(bindings: Sequence[ast.AST], use: ast.AST | None) -> bool:
    """Whether every way to a use, or else to the end, passes one of a function's assignments."""
    here, around = _place(use)
    earlier = [b for b in bindings if _takes_effect(b) <= here and not tree.is_augmented(b)]
    return any(_certain_statement(binding, around, earlier) for binding in earlier)


def definitions(use: ast.Name) -> list[ast.AST]:
    """The assignments, parameters, imports and definitions that a name may refer to."""
    if not hasattr(use, "_definitions"):
        use._definitions = _definitions(use)  # type: ignore[attr-defined]
    return use._definitions  # type: ignore[attr-defined,no-any-return]


def _definitions(use: ast.Name) -> list[ast.AST]:
    home = scope_of(use)
    scope: Scope | None = home
    while scope:
        ordinary = []
        confined = []
        for binding in scope.bindings(use.id) if scope is home or type(scope) is not Class else []:
            limit = _confined_to(binding)
            if limit is None:
                ordinary.append(binding)
            elif scope is home and tree.is_inside(use, limit) and not _is_outside(use, limit):
                confined.append((tree.start(limit), tree.start(binding), binding))
        if confined:
            return [max(confined, key=lambda entry: entry[:2])[2]]
        if len(ordinary) > 1 and scope is home and not tree.enclosing(use, ast.Lambda):
            return latest(ordinary, use)
        if ordinary:
            return ordinary
        scope = scope.outer
    return []


def _is_outside(use: ast.Name, limit: ast.AST) -> bool:
    """A lambda's defaults and a comprehension's first iterable do not see its variables."""
    if isinstance(limit, ast.Lambda):
        return not tree.is_inside(use, limit.body)
    return isinstance(limit, tree.Comprehension) and tree.is_inside(use, limit.generators[0].iter)


def name_of(binding: Any) -> str:
    return str(getattr(binding, "id", None) or getattr(binding, "arg", None) or binding.name)


def uses(binding: ast.AST) -> list[ast.Name]:
    """The reads of a variable, `+=` included, that may see this binding."""
    scope, name = scope_of(binding), name_of(binding)
    grown = [b for b in scope.bindings(name) if isinstance(b, ast.Name) and tree.is_augmented(b)]
    return [use for use in scope.loads(name) + grown if binding in definitions(use)]


def sole_value(node: ast.expr) -> ast.expr:
    """The expression behind a variable that has one definition; otherwise the node itself."""
    seen = set()
    while isinstance(node, ast.Name) and node not in seen:
        seen.add(node)
        found = definitions(node)
        node = (len(found) == 1 and tree.value_of(found[0])) or node
    return node


def sole_parameter(node: ast.expr) -> ast.arg | None:
    """The parameter behind a variable that has no other definition."""
    found = definitions(node) if isinstance(node, ast.Name) else []
    return found[0] if len(found) == 1 and isinstance(found[0], ast.arg) else None


def sources(node: ast.AST) -> set[ast.AST]:
    """Every node of an expression, and of those that its local variables were computed from."""
    found: set[ast.AST] = set()
    pending = [node]
    while pending:
        for inner in tree.walk(pending.pop()):
            if inner in found:
                continue
            found.add(inner)
            for binding in definitions(inner) if isinstance(inner, ast.Name) else []:
                if isinstance(binding, ast.Name) and scope_of(binding) is scope_of(inner):
                    statement = tree.statement_of(binding)
                    origin = getattr(statement, "value", None) or getattr(statement, "iter", None)
                    pending += [origin] if origin else []
    return found
