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
patch that other code removes again, a patch on an `nn.Sequential`, whose slices would get it too,
and any patch where code tests `type(m)` exactly.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from dpfix.analysis import patches, tree, variables
from dpfix.analysis.facts import Facts
from dpfix.analysis.patches import Patch
from dpfix.analysis.scopes import Function, Scope, code, is_self
from dpfix.analysis.value import Kind, has
from dpfix.rewriting.restoring import restore_by_deleting
from dpfix.rewriting.subclassing import define_on_subclass
from dpfix.transforms.rule import Hazard, Rule, matches_of


def check(facts: Facts, scope: Scope) -> Iterator[Hazard]:
    attributes = [node for nodes in scope.index.attributes.values() for node in nodes]
    stores = [node for node in attributes if tree.is_store(node) and tree.value_of(node)]
    temporary = patches.temporary_stores(stores)
    attached = []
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
            attached.append(Patch(store, store.value, store.attr, value))
    for call in filter(None, map(tree.call_of, scope.index.loads.get("setattr", []))):
        if len(call.args) == 3 and (name := tree.string_of(call.args[1])):
            attached.append(Patch(call, call.args[0], name, call.args[2]))
    attached = [patch for patch in attached if keeps_instance(facts, patch)]
    for module in dict.fromkeys(code(patch.module) for patch in attached):
        together = [patch for patch in attached if code(patch.module) == module]
        if used := [patch for patch in together if is_run_by_forward(facts, patch, together)]:
            yield Hazard(
                [patch.site for patch in used],
                "this method is bound to one instance, so every replica runs the original",
                "define the method in a subclass or a wrapper, and reach the layers through `self`",
                partial(define_on_subclass, facts, used),
            )


def is_guarded(store: ast.Attribute) -> bool:
    tests = " ".join(code(variables.sole_value(test)) for test in tree.conditions(store))
    return "vars(" in tests or "__dict__" in tests


def may_be_module(facts: Facts, node: ast.expr) -> bool:
    if tree.last_name(node) in ("type", "__class__", "cls"):
        return False
    values = facts.values.of(node)
    return has(values, Kind.MODULE) or any(v.kind is Kind.UNKNOWN and not v.ref for v in values)


def keeps_instance(facts: Facts, patch: Patch) -> bool:
    site, module, name, value = patch
    is_bound = patches.bound_function(value, module) and tree.last_name(value) != "partial"
    is_saved = isinstance(value, ast.Attribute) and value.attr == "forward"
    if not (is_bound or is_saved or name == "forward" or isinstance(value, ast.Lambda)):
        return False
    if is_self(module) and not is_bound and not isinstance(site, ast.Call):
        return False  # That is bound-method's.
    return (
        may_be_module(facts, module)
        and bool(is_bound or patches.is_made_from(facts, value, module))
        and not patches.is_removed_afterwards(site, name)
        and not _is_patched_on_replica(facts, module)
    )


def _is_patched_on_replica(facts: Facts, module: ast.expr) -> bool:
    """A hook, or a parent's `forward`, patches each replica for itself."""
    reach = facts.reach
    return not is_self(module) and reach.runs_nearby(module) and reach.is_replica(module)


def is_run_by_forward(facts: Facts, patch: Patch, together: list[Patch]) -> bool:
    """Whether it is `forward`, or is called by the new `forward`, the class or a parent."""
    parts = [node for other in together for node in ast.walk(other.value)]
    functions = [v.ref for n in parts if isinstance(n, ast.Name) for v in facts.values.of(n)]
    texts = [code(other.value) for other in together] + [
        f.text for f in functions if isinstance(f, Function)
    ]
    has_forward = any(other.name == "forward" for other in together)
    is_saved = tree.last_name(patch.value) == "forward"
    if has_forward and (patch.name == "forward" or is_saved):
        return True
    if any(_is_named_forward(other) for other in together) and f".{patch.name}(" in "".join(texts):
        return True
    if classes := patches.known_classes(facts, patch.module):
        return any(
            facts.classes.is_module(cls) and facts.reach.is_read(facts.attribute(cls, patch.name))
            for cls in classes
        )
    calls = filter(tree.call_of, facts.file.scope.attributes(patch.name))
    return bool(patches.bound_function(patch.value, patch.module)) and (
        _is_named_forward(patch)
        or any(facts.reach.runs(call) and facts.reach.is_replica(call.value) for call in calls)
    )


def _is_named_forward(patch: Patch) -> bool:
    return patch.name.lstrip("_").startswith("forward")


_CUES = matches_of(
    r"ward(?:(?<=\.forward)[ \t]*(?:[=:,](?!=)|\n|#)|(?<=[\"']forward)[\"'])",
    "MethodType",
    r"__get__\(",
    r"mbda(?<== lambda)",
)
RULE = Rule(__name__, __doc__, check_scope=check, cues=_CUES)
