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

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.ownership import Owner
from dpfix.analysis.model.vocabulary import How, Kind, Search, Use, Value
from dpfix.analysis.model.weights import Weights
from dpfix.analysis.project import syntax
from dpfix.findings import Fix
from dpfix.transforms.form import Form, brief, require
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import callables, patches, per_replica
from dpfix.transforms.shared.dispatch import BRANCH, DISPATCH, Stored
from dpfix.transforms.shared.moving import MOVE, Journey


def check(facts: Facts) -> Iterator[Hazard]:
    for attribute in facts.assigned_attributes():
        stores = [
            store
            for store in facts.final_stores(attribute)
            if _bound(facts, store) or _wrapped(facts, store)
        ]
        stores = [
            s for s in stores if not patches.is_temporary(s) and not facts.runs(s, Search.NEAR)
        ]
        if not stores or facts.is_managed(attribute):
            continue
        holds_layers = any(
            h.owned_by(Owner.ITSELF) for s in stores for h in facts.holdings(attribute, s)
        )
        if not holds_layers and (
            attribute.name in facts.entries or any(facts.replica_reads(attribute))
        ):
            yield Hazard(
                stores,
                f"`{attribute.name}` stays bound to the original module, "
                "so every replica runs it with the layers on the first device",
                "make it a method that reaches the layers through `self` when it is called",
                [BRANCH if attribute.name == "forward" else DISPATCH, PER_REPLICA],
                Stored(attribute, stores),
            )


def _bound(facts: Facts, store: ast.Attribute) -> list[Value]:
    return [
        leaf for leaf, _ in facts.leaves(facts.values(store)) if callables.is_bound(facts, leaf)
    ]


def _wrapped(facts: Facts, store: ast.Attribute) -> list[ast.Call]:
    """A wrapper such as `torch.compile(self.step)` keeps the method that it is given."""
    calls = [
        v.node
        for v in facts.values(store)
        if v.kind is Kind.UNKNOWN and isinstance(v.node, ast.Call) and not v.path and not v.via
    ]
    found = [
        call
        for call in calls
        if call.args
        and not syntax.last_name(call)[:1].isupper()
        and not any(facts.callees(call))
        and any(
            v.kind is Kind.METHOD and callables.is_bound(facts, v)
            for v in facts.values(call.args[0])
        )
    ]
    is_called = found and (
        store.attr in facts.entries or any(use.how is How.CALL for use in facts.follow(store))
    )
    return found if is_called else []


def _rebind(facts: Facts, stored: Stored) -> Fix:
    attribute, stores = stored
    for store in stores:
        for call in _wrapped(facts, store):
            require(False, f"`{brief(call)}` keeps the method out of dpfix's sight")
        per_replica.check_is_copied(facts, facts.values(store))
        callables.check_can_rebind(facts, attribute, _bound(facts, store))
        require(
            not any(
                h.owned_by(Owner.NOBODY)
                and any(facts.weights_of(v) > Weights.NONE for v in h.owned_by(Owner.NOBODY))
                for h in facts.holdings(attribute, store)
            ),
            "it also holds unregistered layers",
        )
    bound = [each for store in stores for each in _bound(facts, store)]
    uses = [
        use
        for node in callables.kept_tensors(facts, bound)
        for use in facts.journey(node, is_fixed=True)
    ]
    moves = MOVE.plan(facts, Journey(attribute.name, uses, is_on_host=False)).edits if uses else ()
    if not any(callables.keeps_module(facts, each) for each in bound):
        return Fix(f"move the tensors that `{attribute.name}` keeps where they are used", moves)
    edits = per_replica.decorate(facts, attribute, "_rebind")
    return Fix(f"bind `{attribute.name}` anew on each replica", (*edits, *moves))


def _replica_uses(facts: Facts, stored: Stored) -> Iterator[Use]:
    return per_replica.container_uses(facts, stored.attribute)


PER_REPLICA = Form("a replica's own copy", _rebind, _replica_uses, per_replica.READS_A_COPY)
RULE = Rule(__name__, __doc__, check)
