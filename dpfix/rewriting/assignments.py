"""What a rewrite needs of the assignment that it replaces."""

from __future__ import annotations

import ast

from dpfix.analysis import tree
from dpfix.analysis.scopes import Function, function_of
from dpfix.rewriting.edits import Decline

NOT_ALONE = "it is assigned together with something else"


def is_alone(site: ast.AST) -> bool:
    """Whether the statement sets nothing else, so that all of it can be replaced."""
    statement = tree.statement_of(site)
    return tree.parent(site) is statement and len(getattr(statement, "targets", [])) <= 1


def own_value(store: ast.Attribute) -> ast.expr | None:
    """The expression that only this target gets, as in `a, b = x, y` but not in `a = b = x`."""
    value = tree.value_of(store)
    return value if value and len(tree.targets_of(value)) <= 1 else None


def value_assigned_alone(store: ast.Attribute) -> ast.expr:
    value = tree.value_of(store)
    if not (value and is_alone(store)):
        raise Decline(NOT_ALONE)
    return value


def method_holding(node: ast.expr) -> Function:
    function = function_of(node)
    if not (function and function.receiver):
        raise Decline("it is assigned inside a nested function")
    return function
