"""Moves a method that was attached to one instance into a subclass made for that instance."""

from __future__ import annotations

import ast
import re

from dpfix.analysis import closures, tree, variables
from dpfix.analysis.facts import Facts
from dpfix.analysis.patches import Patch, bound_function, is_made_from, known_classes, removals
from dpfix.analysis.scopes import Function, code, scope_of
from dpfix.analysis.value import Kind, only
from dpfix.findings import Edit, Fix
from dpfix.rewriting import edits, support
from dpfix.rewriting.assignments import NOT_ALONE, is_alone
from dpfix.rewriting.edits import Decline, brief, where

_OWN_CLASS = re.compile(r"(?<![\w.])type\(|__class__|\bsuper\(")
_STAYS_NESTED = re.compile(r"\b__\w|parameters\(|device|cuda")
_EXACT_TYPE = re.compile(
    r"((?<![\w.])type\([^()]*\)|\.__class__)\s*(is|in|not|==|!=|\])(?!\w)|parametriz|super\((self\.|type)"
)


def define_on_subclass(facts: Facts, together: list[Patch]) -> Fix:
    """The methods of one module call each other, so all of them move or none."""
    needs = support.Support(facts, together[0].site)
    helper = needs.helper(support.SET_METHOD)
    makers = [patch.value.func for patch in together if isinstance(patch.value, ast.Call)]
    return Fix(
        f"define {', '.join(f'`{patch.name}`' for patch in together)} on a subclass",
        tuple(edit for patch in together for edit in _move(facts, patch, helper)),
        support=needs.edits,
        orphans=tuple(orphan for maker in makers for orphan in support.orphaned_import(maker)),
    )


def _move(facts: Facts, patch: Patch, helper: str) -> list[Edit]:
    site, module, name, value = patch
    statement = tree.statement_of(site)
    if not is_alone(site):
        raise Decline(NOT_ALONE)
    if name.startswith("__"):
        raise Decline("on a class, a special or private name would behave differently")
    _check_file(facts, module, name)
    function = bound_function(value, module)
    reference, moves = (
        _plain_function(facts, function, module) if function else _own_method(facts, value, module)
    )
    template = f'{helper}(_0_, "{name}", _1_)'
    return [*moves, edits.replace_statement(statement, template, module, reference)]


def _check_file(facts: Facts, module: ast.expr, name: str) -> None:
    for removal in removals(facts.file.scope, name):
        stores = filter(tree.is_store, scope_of(removal).index.attributes.get(name, []))
        if not any(tree.start(store) > tree.start(removal) for store in stores):
            raise Decline(f"{where(removal)} removes `{name}` from an instance again")
    classes = known_classes(facts, module)
    kinds = [value.dotted for value in facts.values.of(module)]
    kinds += [base for cls in classes for base in facts.classes.outside_bases(cls)]
    if "torch.nn.Sequential" in kinds:
        raise Decline("each slice of a `Sequential` would get the method too")
    tests = [
        (cls.name, file.line(file.line_at(match.start())))
        for cls in classes
        for file in facts.usage.seeing(cls)
        for match in _EXACT_TYPE.finditer(file.text)
    ]
    if _EXACT_TYPE.search(facts.file.text) or any(name in line for name, line in tests):
        raise Decline("code tests the exact type of a module, which a subclass would change")


def _plain_function(
    facts: Facts, function: ast.expr, module: ast.expr
) -> tuple[ast.expr | str, tuple[Edit, ...]]:
    values = facts.values.of(function)
    is_written = all(isinstance(v.ref, Function) or isinstance(v.node, ast.Lambda) for v in values)
    if not only(values, Kind.FUNCTION) or not is_written:
        raise Decline(f"`{brief(function)}` may be no plain function")
    if is_made_from(facts, function, module) or any(map(facts.closures.held, values)):
        raise Decline("the replacement closes over the module or its old `forward`")
    texts = [v.ref.text if isinstance(v.ref, Function) else code(v.node) for v in values]
    if any(map(_OWN_CLASS.search, texts)):
        raise Decline(
            "the replacement looks at the module's class, which would then be the subclass"
        )
    return _hoisted(facts, function)


def _own_method(facts: Facts, value: ast.expr, module: ast.expr) -> tuple[str, tuple[Edit, ...]]:
    """For `m.forward = m.other`, the function behind `other`."""
    if not (isinstance(value, ast.Attribute) and tree.same(value.value, module)):
        raise Decline("the replacement closes over the module or its old `forward`")
    classes = known_classes(facts, module)
    methods = [facts.classes.method(cls, value.attr) for cls in classes]
    is_plain = all(
        m and m.receiver and not m.is_property and not _OWN_CLASS.search(m.text) for m in methods
    )
    is_replaced = any(facts.attribute(cls, value.attr).stores for cls in classes)
    if not classes or not is_plain or is_replaced or value.attr == "forward":
        raise Decline(f"`{brief(value)}` may be something else than a plain method of the class")
    return f"type({code(module)}).{value.attr}", ()


def _hoisted(facts: Facts, function: ast.expr) -> tuple[ast.expr | str, tuple[Edit, ...]]:
    """A nested function that captures nothing moves to the top level, where pickle finds it."""
    outer = scope_of(function)
    definition = variables.definitions(function)[-1] if isinstance(function, ast.Name) else None
    if not (isinstance(outer, Function) and isinstance(definition, ast.FunctionDef)):
        return function, ()
    is_direct = tree.parent(definition) is outer.node is edits.top_level(function)
    is_unique = outer.bindings(definition.name) == [definition]
    is_used_once = variables.uses(definition) == [function]
    is_plain = not definition.decorator_list and not _STAYS_NESTED.search(code(definition))
    names = {node.id for node in tree.find_all(definition.args, ast.Name)}
    holder = "_" + outer.name.title().replace("_", "") + "Methods"
    is_free = not closures.captured(definition) and not names and holder not in facts.file.text
    if not (is_direct and is_unique and is_used_once and is_plain and is_free):
        return function, ()
    header = f'class {holder}:\n    """The methods that `{outer.name}` gives to a module."""'
    return f"{holder}.{definition.name}", edits.hoist(definition, header)
