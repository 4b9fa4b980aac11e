"""A child or helper object that keeps its owner, or the owner's layers, outside the module tree.

The replica's child still points at the original owner, on the first device. Registering the
reference would make a cycle, or save the weights twice.

Before:

```python
class Head(nn.Module):
    def __init__(self, owner):
        super().__init__()
        self.owner = [owner]

    def forward(self, h):
        return h @ self.owner[0].fc.weight


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.head = Head(self)

    def forward(self, x):
        return self.head(self.fc(x))
```

After, by hand:

```python
class Head(nn.Module):
    def forward(self, h, weight):
        return h @ weight


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.head = Head()

    def forward(self, x):
        return self.head(self.fc(x), self.fc.weight)
```

It is reported only when code on a replica reaches a layer or a tensor through the reference.
Reading the owner's settings is harmless.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dpfix.analysis.model.accesses import own_accesses
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.ownership import Owner
from dpfix.analysis.model.vocabulary import TENSORS, Attribute, How, Kind, Search, Use, has
from dpfix.analysis.model.weights import Weights
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, scope_of
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import callables
from dpfix.transforms.shared.containers import containers

_ADVICE = "pass what is needed as an argument of `forward`, on each call"
_REASON = "the fix changes how the two classes call each other"


def check(facts: Facts) -> Iterator[Hazard]:
    borrowed = {
        c.attribute: [h.store for h in c.holdings if h.owned_by(Owner.ANOTHER)]
        for c in containers(facts)
    }
    for attribute in facts.assigned_attributes():
        name, own = attribute.name, facts.own_stores(attribute)
        if stores := borrowed.get(attribute) or [s for s in own if _is_weak(facts, attribute, s)]:
            message = f"`{name}` refers to another module's weights without registering them, "
            yield Hazard(stores, message + "so every replica uses the originals", _ADVICE, _REASON)
        if stores := [store for store in own if _hands_over(facts, attribute, store)]:
            message = f"the object in `{name}` keeps the original module or its layers, "
            yield Hazard(stores, message + "and uses them on every replica", _ADVICE, _REASON)
        for access in own_accesses(facts.project, *attribute):
            if (
                access.how is How.ESCAPE
                and access.value
                and _is_hidden_module(facts, attribute, access.value)
            ):
                message = (
                    f"`{name}` is kept out of the module tree, so every replica uses the original"
                )
                yield Hazard([access.node], message, _ADVICE, "it is hidden on purpose")


def _is_weak(facts: Facts, attribute: Attribute, store: ast.Attribute) -> bool:
    if not any(value.dotted.startswith("weakref.") for value in facts.values(store)) or facts.runs(
        store
    ):
        return False
    reads = facts.replica_reads(attribute)
    return any(
        _reaches_weights(facts, u)
        for read in reads
        for u in facts.follow(syntax.call_of(read) or read)
    )


def _is_hidden_module(facts: Facts, attribute: Attribute, value: ast.AST) -> bool:
    """`self.__dict__["name"] = module` and `object.__setattr__(self, "name", module)`."""
    given = [each for v in facts.values(value) for each in facts.given(v)]
    if not has(given, Kind.MODULE, Kind.UNKNOWN) or facts.runs(value):
        return False
    return any(
        _reaches_weights(facts, u)
        for read in facts.replica_reads(attribute)
        for u in facts.follow(read)
    )


def _hands_over(facts: Facts, attribute: Attribute, store: ast.Attribute) -> bool:
    """`self.helper = Helper(self)`, where the helper later runs what it was given."""
    for made, _ in facts.leaves(facts.values(store)):
        if (
            isinstance(made.ref, Class)
            and isinstance(made.node, ast.Call)
            and scope_of(made.node) is scope_of(store)
        ):
            for argument in syntax.arguments(made.node):
                if _is_lost_on(facts, made.kind, argument) and _is_used_later(facts, argument):
                    return any(facts.replica_reads(attribute)) and not facts.runs(
                        store, Search.NEAR
                    )
    return False


def _is_lost_on(facts: Facts, receiver: Kind, argument: ast.expr) -> bool:
    """Whether an argument holds weights in a way that the receiver does not register."""
    return any(
        callables.is_bound(facts, value)
        or (
            receiver is Kind.OBJECT
            and value.kind in (Kind.MODULE, Kind.PARAMETER)
            and (value.is_self or value.is_member)
            and facts.weights_of(value) is not Weights.NONE
        )
        for value in facts.values(argument)
    )


def _is_used_later(facts: Facts, argument: ast.expr) -> bool:
    is_tensor = has(facts.values(argument), Kind.PARAMETER)
    return any(
        scope_of(use.at).name != "__init__"
        and (is_tensor or _reaches_weights(facts, use, argument))
        and (scope_of(use.at).name == "__call__" or facts.runs(use.at))
        for use in facts.follow(argument)
        if scope_of(use.at).owner is not scope_of(argument).owner
    )


def _reaches_weights(facts: Facts, use: Use, source: ast.expr | None = None) -> bool:
    """Whether a use of a module runs it or one of its layers, or reads a weight."""
    if use.how in (How.CALL, How.METHOD) and isinstance(use.at, ast.Call):
        return (
            any(map(facts.is_on_replica, syntax.arguments(use.at)))
            or scope_of(use.at).name == "__call__"
        )
    if use.how is not How.ATTRIBUTE:
        return False
    owners = [value.ref for value in facts.values(source)] if source else []
    stores = [
        s
        for cls in owners
        if isinstance(cls, Class)
        for s in facts.own_stores(Attribute(cls, use.name))
    ]
    is_tensor = use.name in ("weight", "bias") or any(
        has(facts.values(s), *TENSORS) for s in stores
    )
    return is_tensor or any(
        _reaches_weights(facts, inner) for inner in facts.follow(use.at) if inner.node is use.at
    )


RULE = Rule(__name__, __doc__, check, rewrites=False)
