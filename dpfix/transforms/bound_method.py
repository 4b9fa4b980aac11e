"""A stored bound method, lambda or partial that keeps the original module.

A replica copies the attribute as it is, so calling it runs the original's layers on the first
device.

Before:

```python
class Net(nn.Module):
    def __init__(self, gated=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.step = self._gated if gated else self._plain

    def _gated(self, x):
        return self.fc(x).sigmoid() * x

    def _plain(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.step(x)
```

After:

```python
class Net(nn.Module):
    def __init__(self, gated=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self._step_name = "_gated" if gated else "_plain"

    def step(self, *args, **kwargs):
        return getattr(self, self._step_name)(*args, **kwargs)

    def _gated(self, x):
        return self.fc(x).sigmoid() * x

    def _plain(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.step(x)
```

A lambda, nested function, partial or child's method becomes a method, and the values that it
captured are kept from construction. `self.forward = self.other` becomes a flag and a branch in
`forward`, which TorchScript still compiles. So does any other method that is replaced; TorchScript,
which ignored that replacement, then follows it. Dicts and lists of these, and attributes that hold
a module on another branch, get the `_MembersByName` descriptor of `aliased-container`.

It declines a closure made by a factory or in a loop, a callable whose captured names change later,
and a `forward` that is inherited, has another signature than its replacement, or hides a
subclass's. A callable that touches no tensor yet is rewritten where that is simple, and otherwise
not reported.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from dpfix.analysis import tree
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.patches import is_removed_afterwards, temporary_stores
from dpfix.analysis.value import Kind, Value, has
from dpfix.findings import Fix
from dpfix.rewriting.branching import branch_in_method
from dpfix.rewriting.dispatch import Dispatch, is_dispatcher, is_plain_delegate
from dpfix.rewriting.edits import Decline
from dpfix.rewriting.rebinding import callables, rebind_on_replicas
from dpfix.transforms.rule import Hazard, Rule


def check(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    held = {store: _held(facts, attribute, store) for store in attribute.final_stores}
    stores = [store for store, nodes in held.items() if nodes]
    if not stores or _is_bound_by_hand(stores[0]):
        return
    stores = [store for store in stores if _is_lasting(facts, attribute, store)]
    quick = facts.attribute(attribute.cls, attribute.name, quick=True)
    if stores and not quick.is_managed and facts.reach.is_read(attribute):
        nodes = [node for store in stores for node in held[store]]
        is_benign = not any(map(facts.closures.uses_device_state, nodes))
        yield Hazard(
            stores,
            f"`{attribute.name}` stays bound to the original module, "
            "so every replica runs it with the layers on the first device",
            "make it a method that reaches the layers through `self` when it is called",
            partial(rewrite, facts, attribute, stores, is_benign),
            is_benign,
        )


def _is_bound_by_hand(store: ast.Attribute) -> bool:
    """That is a matter for `patched-instance`."""
    return tree.last_name(tree.value_of(store) or store) in ("MethodType", "__get__")


def _is_lasting(facts: Facts, attribute: Attribute, store: ast.Attribute) -> bool:
    return not (
        store in temporary_stores(attribute.own_stores)
        or is_removed_afterwards(store, store.attr)
        or facts.reach.runs_nearby(store)
    )


def _held(facts: Facts, attribute: Attribute, store: ast.Attribute) -> list[ast.expr]:
    values = callables(facts, store)
    found = [node for value in values for node in facts.closures.held(value)]
    if found and any(value.is_container for value in facts.values.of(store)):
        return [] if facts.ownership.holdings(attribute) else found
    if found or not all(value.kind in (Kind.UNKNOWN, Kind.FUNCTION) for value in values):
        return found
    methods = _wrapped_methods(facts, store)
    if methods and _is_called(facts, attribute):
        return [node for method in methods for node in facts.closures.held(method)]
    return []


def _wrapped_methods(facts: Facts, store: ast.Attribute) -> list[Value]:
    """A wrapper such as `torch.compile(self.step)` keeps the method that it is given."""
    call = tree.value_of(store)
    if not (isinstance(call, ast.Call) and call.args) or tree.last_name(call)[:1].isupper():
        return []
    return [value for value in facts.values.of(call.args[0]) if value.kind is Kind.METHOD]


def _is_called(facts: Facts, attribute: Attribute) -> bool:
    if attribute.name == "forward":
        return True
    return any(tree.call_of(a) for read in attribute.reads for a in facts.contents.aliases(read))


def rewrite(
    facts: Facts, attribute: Attribute, stores: list[ast.Attribute], is_benign: bool
) -> Fix:
    hides_method = attribute.name == "forward" or any(
        isinstance(binding, tree.Def) and not is_dispatcher(binding)
        for binding in attribute.class_bindings
    )
    if hides_method and not is_plain_delegate(facts, attribute):
        return branch_in_method(facts, attribute, stores)
    try:
        return _dispatch(facts, attribute, stores)
    except Decline:
        if is_benign or hides_method:
            raise
    return rebind_on_replicas(facts, attribute, stores)


def _dispatch(facts: Facts, attribute: Attribute, stores: list[ast.Attribute]) -> Fix:
    is_free = all(map(is_dispatcher, attribute.class_bindings))
    if not (is_free or is_plain_delegate(facts, attribute)):
        raise Decline(f"the class already defines `{attribute.name}`")
    if any(value.is_container for store in stores for value in facts.values.of(store)):
        raise Decline("it is a container")
    holding = {
        option
        for store in attribute.own_stores
        for option in tree.alternatives(tree.value_of(store) or store)
        if any(map(facts.closures.held, facts.values.of(option)))
        or (
            store in stores
            and isinstance(option, ast.Call)
            and has(facts.values.of(option), Kind.UNKNOWN)
        )
    }
    return Dispatch(facts, attribute, holding).plan(stores)


RULE = Rule(__name__, __doc__, check_attribute=check)
