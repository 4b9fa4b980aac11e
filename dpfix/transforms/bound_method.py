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
`forward`, which TorchScript still compiles. Dicts and lists of these, and attributes that hold a
module on another branch, get the `_MembersByName` descriptor of `aliased-container`.

It declines a closure made by a factory, a callable whose captured names change later, and a
`forward` that is inherited, has another signature than its replacement, or hides a subclass's. A
callable that touches no tensor yet is rewritten where that is simple, and otherwise not reported.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from dpfix.analysis import tree
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.patches import is_removed_afterwards, temporary_stores
from dpfix.analysis.scopes import function_of
from dpfix.analysis.value import Kind, Value, has
from dpfix.findings import Edit, Fix
from dpfix.rewriting import edits, support
from dpfix.rewriting.branching import branch_in_method
from dpfix.rewriting.by_name import look_up_by_name
from dpfix.rewriting.dispatch import Dispatch, is_dispatcher, is_plain_delegate
from dpfix.rewriting.edits import Decline
from dpfix.rewriting.lifting import as_method
from dpfix.transforms.rule import Hazard, Rule


def check(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    held = {store: _held(facts, attribute, store) for store in attribute.final_stores}
    stores = [store for store, nodes in held.items() if nodes]
    if stores and tree.last_name(tree.value_of(stores[0]) or stores[0]) not in (
        "MethodType",
        "__get__",
    ):
        stores = [store for store in stores if store not in temporary_stores(attribute.own_stores)]
        stores = [
            s
            for s in stores
            if not is_removed_afterwards(s, s.attr) and not facts.reach.runs_nearby(s)
        ]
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


def _callables(facts: Facts, node: ast.AST) -> list[Value]:
    return [leaf for value in facts.values.of(node) for leaf in facts.contents.leaves(value)]


def _held(facts: Facts, attribute: Attribute, store: ast.Attribute) -> list[ast.expr]:
    values = _callables(facts, store)
    found = [node for value in values for node in facts.closures.held(value)]
    if found and any(value.is_container for value in facts.values.of(store)):
        return [] if facts.ownership.holdings(attribute) else found
    # A wrapper such as torch.compile(self.step) keeps the method that it is given.
    call = tree.value_of(store)
    is_opaque = not found and all(v.kind in (Kind.UNKNOWN, Kind.FUNCTION) for v in values)
    if (
        is_opaque
        and isinstance(call, ast.Call)
        and call.args
        and not tree.last_name(call)[:1].isupper()
    ):
        methods = [value for value in facts.values.of(call.args[0]) if value.kind is Kind.METHOD]
        if methods and (
            attribute.name == "forward"
            or any(tree.call_of(a) for r in attribute.reads for a in facts.contents.aliases(r))
        ):
            return [node for method in methods for node in facts.closures.held(method)]
    return found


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
    return _rebind_on_replicas(facts, attribute, stores)


def _rebind_on_replicas(facts: Facts, attribute: Attribute, stores: list[ast.Attribute]) -> Fix:
    """Store nothing but bound methods, which a descriptor binds anew to each replica."""
    changes: list[Edit] = []
    holding = [[v for v in _callables(facts, s) if facts.closures.held(v)] for s in stores]
    others = [value for values in holding for value in values if not is_rebindable(facts, value)]
    if not all(holding) or any(value.via or (value.ref and not value.dotted) for value in others):
        raise Decline("the callable is made out of dpfix's sight, or cannot be moved")
    for number, node in enumerate(dict.fromkeys(value.node for value in others), 1):
        function = function_of(node)
        if not (isinstance(node, ast.expr) and function and function.owner is attribute.cls):
            raise Decline("the callable is made in another class")
        name, lifted = as_method(facts, attribute, node, number)
        if not all(value.strip("(,)").isidentifier() for value in lifted.kept.values()):
            raise Decline("the callable captures a computed value")
        changes += [
            edits.insert_before(tree.statement_of(node), "_0_", line)
            for line in lifted.keeping(function)
        ]
        changes += [
            edits.replace(node, f"{function.positional[0].arg}.{name}"),
            *lifted.define(name, function),
        ]
    fix = look_up_by_name(facts, attribute, support.MEMBERS)
    return replace(fix, edits=(*fix.edits, *changes))


def _dispatch(facts: Facts, attribute: Attribute, stores: list[ast.Attribute]) -> Fix:
    if not (
        all(map(is_dispatcher, attribute.class_bindings)) or is_plain_delegate(facts, attribute)
    ):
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


def is_rebindable(facts: Facts, value: Value) -> bool:
    """A plain method of the module or of a registered child."""
    if value.kind is not Kind.METHOD or not isinstance(value.node, ast.Attribute):
        return value.kind is Kind.METHOD
    owner = value.node.value
    is_registered = facts.closures.registered_as(owner) is not None
    return is_registered or all(v.is_member for v in facts.values.of(owner))


RULE = Rule(__name__, __doc__, check_attribute=check)
