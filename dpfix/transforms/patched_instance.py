"""A method that is attached to one module instance, from outside or by save and restore.

It lives in the instance's `__dict__`, bound to the original, and so it does on every replica.

Before:

```python
def headless(model):
    def forward(self, x):
        return self.body(x)

    model.forward = types.MethodType(forward, model)
    return model
```

After:

```python
class _HeadlessMethods:
    \"\"\"The methods that `headless` gives to a module.\"\"\"

    def forward(self, x):
        return self.body(x)


def headless(model):
    _set_method(model, "forward", _HeadlessMethods.forward)
    return model
```

The helper moves the instance to a new subclass of its own class, which keeps checkpoint keys and
`isinstance`. The model can be pickled whole, unless a function captures a local variable and so
has to stay nested.

After `old = m.forward; ...; m.forward = old`, a bound method stays behind in the instance. dpfix
notes whether the instance had its own `forward`, and if it had none, restores by `del`.

It declines a replacement that closes over the module or its old `forward`, and a patch that other
code removes again.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import partial

from dpfix.analysis import closures, tree, variables
from dpfix.analysis.facts import Facts
from dpfix.analysis.patches import is_removed_afterwards, removals, saved_by, temporary_stores
from dpfix.analysis.scopes import Class, Function, Scope, code, is_self, scope_of
from dpfix.analysis.value import Kind, has, only
from dpfix.findings import Edit, Fix
from dpfix.rewriting import edits, support
from dpfix.rewriting.edits import Decline, brief, where
from dpfix.transforms.rule import Hazard, Rule, matches_of

_ADVICE = "define the method in a subclass or a wrapper module, and reach the layers through `self`"


def check(facts: Facts, scope: Scope) -> Iterator[Hazard]:
    attributes = [node for nodes in scope.index.attributes.values() for node in nodes]
    stores = [node for node in attributes if tree.is_store(node) and tree.value_of(node)]
    temporary = temporary_stores(stores)
    for store in stores:
        value = tree.value_of(store)
        if saved := saved_by(store):
            tests = " ".join(code(variables.sole_value(test)) for test in tree.conditions(store))
            is_guarded = "vars(" in tests or "__dict__" in tests
            if store.attr == "forward" and not is_guarded and _may_be_module(facts, store.value):
                yield Hazard(
                    [store],
                    "putting the saved `forward` back leaves it in the instance, bound to the "
                    "original module, so from then on every replica runs the original",
                    "restore it with `del`, unless the instance had its own `forward` before",
                    partial(rewrite_restore, facts, store, saved, stores),
                )
        elif value and store not in temporary:
            yield from _check_patch(facts, store, store.value, store.attr, value)
    for call in filter(None, map(tree.call_of, scope.index.loads.get("setattr", []))):
        if len(call.args) == 3 and (name := tree.string_of(call.args[1])):
            yield from _check_patch(facts, call, call.args[0], name, call.args[2])


def _may_be_module(facts: Facts, node: ast.expr) -> bool:
    if tree.last_name(node) in ("type", "__class__", "cls"):
        return False
    values = facts.values.of(node)
    return has(values, Kind.MODULE) or any(v.kind is Kind.UNKNOWN and not v.ref for v in values)


def bound_function(value: ast.expr, module: ast.expr) -> ast.expr | None:
    """The `f` of `MethodType(f, module)`, `f.__get__(module)` and `partial(f, module)`."""
    if not isinstance(value, ast.Call) or value.keywords or not value.args:
        return None
    if isinstance(value.func, ast.Attribute) and value.func.attr == "__get__":
        return value.func.value if tree.same(value.args[0], module) else None
    is_binding = tree.last_name(value) in ("MethodType", "partial") and len(value.args) == 2
    return value.args[0] if is_binding and tree.same(value.args[1], module) else None


def _check_patch(
    facts: Facts, site: ast.expr, module: ast.expr, name: str, value: ast.expr
) -> Iterator[Hazard]:
    function = bound_function(value, module)
    if name != "forward" and not (function and tree.last_name(value) != "partial"):
        return
    is_by_bound_method = is_self(module) and not isinstance(site, ast.Call)
    if is_by_bound_method and (not function or tree.last_name(value) == "partial"):
        return
    if not _may_be_module(facts, module) or is_removed_afterwards(site, name):
        return
    if function and (name == "forward" or _is_run_by_forward(facts, site, module, name)):
        plan = partial(rewrite_patch, facts, site, module, name, function)
    elif name == "forward" and _keeps(facts, value, module):
        plan = "the replacement closes over the module or its old `forward`"  # type: ignore[assignment]
    else:
        return
    message = (
        f"`{name}` is attached to one instance and keeps it, so every replica runs the original"
    )
    yield Hazard([site], message, _ADVICE, plan)


def _is_run_by_forward(facts: Facts, site: ast.expr, module: ast.expr, name: str) -> bool:
    """Whether the same code also replaces `forward`, or the module's class calls the method."""
    others = scope_of(site).index.attributes.get("forward", [])
    if any(tree.is_store(node) and tree.same(node.value, module) for node in others):
        return True
    owners = [v.ref for value in facts.values.of(module) for v in facts.usage.from_callers(value)]
    return any(
        facts.classes.is_module(owner) and facts.reach.is_read(facts.attribute(owner, name))
        for owner in owners
        if isinstance(owner, Class)
    )


def _keeps(facts: Facts, value: ast.expr, module: ast.expr) -> bool:
    """Whether a replacement is made from the module itself."""
    nodes = variables.sources(value)
    for callable_ in facts.values.of(value):
        if (function := closures.definition_of(callable_)) and not callable_.via:
            nodes |= {n for name in closures.captured(function) for n in variables.sources(name)}
    mentions = [n for n in nodes if isinstance(n, type(module)) and tree.same(n, module)]
    return any(tree.last_name(tree.call_taking(node) or node) != "type" for node in mentions)


def rewrite_patch(
    facts: Facts, site: ast.expr, module: ast.expr, name: str, function: ast.expr
) -> Fix:
    values = facts.values.of(function)
    if not only(values, Kind.FUNCTION) or not all(
        isinstance(value.ref, Function) or isinstance(value.node, ast.Lambda) for value in values
    ):
        raise Decline(f"`{brief(function)}` may be no plain function")
    if _keeps(facts, function, module) or any(map(facts.closures.held, values)):
        raise Decline("the replacement closes over the module or its old `forward`")
    for removal in removals(facts.file.scope, name):
        stores = filter(tree.is_store, scope_of(removal).index.attributes.get(name, []))
        if not any(tree.start(store) > tree.start(removal) for store in stores):
            raise Decline(f"{where(removal)} removes `{name}` from an instance again")
    if name.startswith("__"):
        raise Decline("on a class, a special or private name would behave differently")
    statement = tree.statement_of(site)
    value = site.args[2] if isinstance(site, ast.Call) else tree.value_of(site)
    if tree.parent(site) is not statement or len(getattr(statement, "targets", [])) > 1:
        raise Decline("it is assigned together with something else")
    needs = support.Support(facts, site)
    template = f'{needs.helper(support.SET_METHOD)}(_0_, "{name}", _1_)'
    reference, moves = _hoisted(facts, function)
    return Fix(
        f"define `{name}` on a subclass",
        (*moves, edits.replace_statement(statement, template, module, reference)),
        support=needs.edits,
        orphans=support.orphaned_import(value.func) if isinstance(value, ast.Call) else (),
    )


def _hoisted(facts: Facts, function: ast.expr) -> tuple[ast.expr | str, tuple[Edit, ...]]:
    """A nested function that captures nothing moves to the top level, where pickle finds it."""
    outer = scope_of(function)
    definition = variables.definitions(function)[-1] if isinstance(function, ast.Name) else None
    if not (isinstance(outer, Function) and isinstance(definition, ast.FunctionDef)):
        return function, ()
    is_direct = tree.parent(definition) is outer.node is edits.top_level(function)
    is_unique = outer.bindings(definition.name) == [definition] and variables.uses(definition) == [
        function
    ]
    is_plain = not definition.decorator_list and not re.search(r"\b__\w|super\(", code(definition))
    names = {node.id for node in tree.find_all(definition.args, ast.Name)}
    holder = "_" + outer.name.title().replace("_", "") + "Methods"
    is_free = not closures.captured(definition) and not names and holder not in facts.file.text
    if not (is_direct and is_unique and is_plain and is_free):
        return function, ()
    header = f'class {holder}:\n    """The methods that `{outer.name}` gives to a module."""'
    return f"{holder}.{definition.name}", edits.hoist(definition, header)


def rewrite_restore(
    facts: Facts, store: ast.Attribute, saved: ast.Attribute, stores: list[ast.Attribute]
) -> Fix:
    statement, module, scope = tree.statement_of(store), store.value, scope_of(store)
    root = tree.root_of(module)
    if tree.parent(store) is not statement or not isinstance(root, ast.Name):
        raise Decline("it is assigned together with something else")
    if variables.definitions(root) != variables.definitions(tree.root_of(saved)):  # type: ignore[arg-type]
        raise Decline(f"`{root.id}` may be another module by then")
    if scope.bindings("vars"):
        raise Decline("the function has its own `vars`")
    saves = sorted({source for other in stores if (source := saved_by(other))}, key=tree.start)
    flag = f"had_own_{store.attr}" + (f"_{saves.index(saved) + 1}" if len(saves) > 1 else "")
    while re.search(rf"\b{flag}\b", scope.text):
        flag += "_"
    patches = [s for s in temporary_stores(stores) if tree.same(s, store) and not saved_by(s)]
    restores = [other for other in stores if saved_by(other) is saved]
    is_patched = len(restores) == 1 and any(tree.runs_whenever(patch, store) for patch in patches)
    target = code(module)
    undo = (
        f"del {target}.{store.attr}" if is_patched else f'vars({target}).pop("{store.attr}", None)'
    )
    return Fix(
        f"restore `{store.attr}` without leaving it in the instance",
        (
            edits.insert_before(
                tree.statement_of(saved), f'{flag} = "{store.attr}" in vars(_0_)', target
            ),
            edits.replace_statement(
                statement, f"if {flag}:\n    _0_\nelse:\n    {undo}", statement
            ),
        ),
    )


_CUES = matches_of(r"forward(?:(?<=\.forward)\s*[=:,](?!=)|[\"'])", "MethodType", r"\.__get__\(")
RULE = Rule(__name__, __doc__, check_scope=check, cues=_CUES)
