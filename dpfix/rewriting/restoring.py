"""Puts a saved method back without leaving it in the instance."""

from __future__ import annotations

import ast
import re

from dpfix.analysis import tree, variables
from dpfix.analysis.patches import saved_by, temporary_stores
from dpfix.analysis.scopes import code, scope_of
from dpfix.findings import Fix
from dpfix.rewriting import edits
from dpfix.rewriting.assignments import NOT_ALONE, is_alone
from dpfix.rewriting.edits import Decline


def restore_by_deleting(
    store: ast.Attribute, saved: ast.Attribute, stores: list[ast.Attribute]
) -> Fix:
    statement, module, scope = tree.statement_of(store), store.value, scope_of(store)
    root = tree.root_of(module)
    if not is_alone(store) or not isinstance(root, ast.Name):
        raise Decline(NOT_ALONE)
    then = tree.root_of(saved)
    if not isinstance(then, ast.Name) or variables.definitions(root) != variables.definitions(then):
        raise Decline(f"`{root.id}` may be another module by then")
    if scope.bindings("vars"):
        raise Decline("the function has its own `vars`")
    saves = sorted({source for other in stores if (source := saved_by(other))}, key=tree.start)
    flag = f"had_own_{store.attr}" + (f"_{saves.index(saved) + 1}" if len(saves) > 1 else "")
    while re.search(rf"\b{flag}\b", scope.text):
        flag += "_"
    patches = [s for s in temporary_stores(stores) if tree.same(s, store) and not saved_by(s)]
    restores = [other for other in stores if saved_by(other) is saved]
    is_patched = len(restores) == 1 and any(
        tree.runs_whenever(patch, store) and tree.loops(store) <= tree.loops(patch)
        for patch in patches
    )
    target = code(module)
    undo = (
        f"del {target}.{store.attr}" if is_patched else f'vars({target}).pop("{store.attr}", None)'
    )
    remember = f'{flag} = "{store.attr}" in vars(_0_)'
    changes = (
        edits.insert_before(tree.statement_of(saved), remember, target),
        edits.replace_statement(statement, f"if {flag}:\n    _0_\nelse:\n    {undo}", statement),
    )
    return Fix(f"restore `{store.attr}` without leaving it in the instance", changes)
