"""Recognises methods that are attached to one instance, for good or for a while."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, NamedTuple

from dpfix.analysis import closures, tree, variables
from dpfix.analysis.scopes import Class, Scope, own_name, scope_of
from dpfix.analysis.value import Kind, only

if TYPE_CHECKING:
    from dpfix.analysis.facts import Facts


class Patch(NamedTuple):
    """`module.name = value`, as an assignment or a `setattr`."""

    site: ast.expr
    module: ast.expr
    name: str
    value: ast.expr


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
    for function in ("delattr", "pop") if scope.file.spells(name) else ():
        found += [c for c in scope.calls(function) if name in map(tree.string_of, c.args[:2])]
    return found


def is_removed_afterwards(site: ast.expr, name: str) -> bool:
    """Whether the function that attaches a method also takes it off again."""
    return any(tree.start(node) > tree.start(site) for node in removals(scope_of(site), name))


def bound_function(value: ast.expr, module: ast.expr) -> ast.expr | None:
    """The `f` of `MethodType(f, module)`, `f.__get__(module)` and `partial(f, module)`."""
    if not isinstance(value, ast.Call) or value.keywords or not value.args:
        return None
    if isinstance(value.func, ast.Attribute) and value.func.attr == "__get__":
        return value.func.value if tree.same(value.args[0], module) else None
    is_binding = tree.last_name(value) in ("MethodType", "partial") and len(value.args) == 2
    return value.args[0] if is_binding and tree.same(value.args[1], module) else None


def is_made_from(facts: Facts, value: ast.expr, module: ast.expr) -> bool:
    """Whether a replacement is made from the module itself."""
    if own_name(value) and only(facts.values.of(value), Kind.METHOD):
        return True  # A wrapper that keeps the module lends it a method.
    nodes = variables.sources(value)
    for callable_ in facts.values.of(value):
        if (function := closures.definition_of(callable_)) and not callable_.via:
            nodes |= {n for name in closures.captured(function) for n in variables.sources(name)}
    mentions = [n for n in nodes if isinstance(n, type(module)) and tree.same(n, module)]
    return any(tree.last_name(tree.call_taking(node) or node) != "type" for node in mentions)


def known_classes(facts: Facts, module: ast.expr) -> list[Class]:
    """The project's classes that a variable holds, going by its origin or an `isinstance` test."""
    tests = [call for test in tree.conditions(module) for call in tree.find_all(test, ast.Call)]
    narrowed = [
        value.ref
        for call in tests
        if tree.last_name(call) == "isinstance"
        and len(call.args) == 2
        and tree.same(call.args[0], module)
        for given in facts.values.of(call.args[1])
        for value in facts.contents.leaves(given)
    ]
    made = [v.ref for value in facts.values.of(module) for v in facts.usage.from_callers(value)]
    return [cls for cls in narrowed or made if isinstance(cls, Class)]


def is_saved_elsewhere(store: ast.Attribute) -> bool:
    """Whether the assigned value is a `forward` that another function of the file put aside."""
    value = tree.value_of(store)
    kept = value.value if isinstance(value, ast.Subscript) else value
    reads = [
        node for node in scope_of(store).file.scope.attributes("forward") if tree.is_load(node)
    ]
    targets = [t for read in reads for t in tree.targets_of(read)]
    names = {tree.last_name(t.value if isinstance(t, ast.Subscript) else t) for t in targets}
    return isinstance(kept, ast.Name | ast.Attribute) and tree.last_name(kept) in names - {
        "forward"
    }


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
