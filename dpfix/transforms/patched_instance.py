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

It declines a replacement that closes over the module or its old `forward` or looks at its class, a
patch that other code removes again, and any patch where code tests `type(m)` exactly.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from dpfix.analysis import patches, tree, variables
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import Scope, code, is_self, scope_of
from dpfix.analysis.value import Kind, has
from dpfix.rewriting.restoring import restore_by_deleting
from dpfix.rewriting.subclassing import define_on_subclass
from dpfix.transforms.rule import Hazard, Rule, matches_of


def check(facts: Facts, scope: Scope) -> Iterator[Hazard]:
    attributes = [node for nodes in scope.index.attributes.values() for node in nodes]
    stores = [node for node in attributes if tree.is_store(node) and tree.value_of(node)]
    temporary = patches.temporary_stores(stores)
    for store in stores:
        saved, value = patches.saved_by(store), tree.value_of(store)
        if store.attr == "forward" and (saved or patches.is_saved_elsewhere(store)):
            if may_be_module(facts, store.value) and not is_guarded(store):
                yield Hazard(
                    [store],
                    "putting the saved `forward` back leaves it in the instance, bound to the "
                    "original module, so from then on every replica runs the original",
                    "restore it with `del`, unless the instance had its own `forward` before",
                    partial(restore_by_deleting, store, saved, stores)
                    if saved
                    else "it is saved in one place and restored in another",
                )
        elif value and store not in temporary:
            yield from _check_patch(facts, store, store.value, store.attr, value)
    for call in filter(None, map(tree.call_of, scope.index.loads.get("setattr", []))):
        if len(call.args) == 3 and (name := tree.string_of(call.args[1])):
            yield from _check_patch(facts, call, call.args[0], name, call.args[2])


def is_guarded(store: ast.Attribute) -> bool:
    tests = " ".join(code(variables.sole_value(test)) for test in tree.conditions(store))
    return "vars(" in tests or "__dict__" in tests


def may_be_module(facts: Facts, node: ast.expr) -> bool:
    if tree.last_name(node) in ("type", "__class__", "cls"):
        return False
    values = facts.values.of(node)
    return has(values, Kind.MODULE) or any(v.kind is Kind.UNKNOWN and not v.ref for v in values)


def _check_patch(
    facts: Facts, site: ast.expr, module: ast.expr, name: str, value: ast.expr
) -> Iterator[Hazard]:
    is_bound = patches.bound_function(value, module) and tree.last_name(value) != "partial"
    is_saved = isinstance(value, ast.Attribute) and value.attr == "forward"
    if not (is_bound or is_saved or name == "forward" or isinstance(value, ast.Lambda)):
        return
    if is_self(module) and not is_bound and not isinstance(site, ast.Call):
        return  # That is bound-method's.
    if (
        may_be_module(facts, module)
        and (is_bound or patches.is_made_from(facts, value, module))
        and not patches.is_removed_afterwards(site, name)
        and (name == "forward" or is_run_by_forward(facts, site, module, name))
    ):
        yield Hazard(
            [site],
            f"`{name}` is bound to one instance, so every replica runs the original",
            "define the method in a subclass or a wrapper, and reach the layers through `self`",
            partial(define_on_subclass, facts, site, module, name, value),
        )


def is_run_by_forward(facts: Facts, site: ast.expr, module: ast.expr, name: str) -> bool:
    """Whether the same code also replaces `forward`, or the module's class calls the method."""
    others = scope_of(site).index.attributes.get("forward", [])
    is_replaced = any(tree.is_store(node) and tree.same(node.value, module) for node in others)
    if is_replaced or f'_set_method({code(module)}, "forward"' in scope_of(site).text.replace(
        "'", '"'
    ):
        return True
    return any(
        facts.classes.is_module(cls) and facts.reach.is_read(facts.attribute(cls, name))
        for cls in patches.known_classes(facts, module)
    )


_CUES = matches_of(
    r"ward(?:(?<=\.forward)[ \t]*(?:[=:,](?!=)|\n|#)|(?<=[\"']forward)[\"'])",
    "MethodType",
    r"__get__\(",
    r"mbda(?<== lambda)",
)
RULE = Rule(__name__, __doc__, check_scope=check, cues=_CUES)
