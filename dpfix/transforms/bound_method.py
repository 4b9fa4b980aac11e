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

    def step(self, x):
        return getattr(self, self._step_name)(x)

    def _gated(self, x):
        return self.fc(x).sigmoid() * x

    def _plain(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.step(x)
```

`self.forward = self.other` becomes a flag and a branch in `forward`, which TorchScript still
compiles. Both forms need every use of the attribute to be a call. Anything else, such as a lambda,
a partial or a dict of methods, stays as it is, and `@_per_replica("step", convert=_rebind)` binds
it anew on each replica. A plain tensor that it keeps is moved as in `plain-tensor`.

It declines a callable that keeps a layer which the module does not register or later replaces, and
one behind a wrapper such as `torch.compile`. A callable that reaches no tensor is not reported.
"""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import guesses
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.ownership import Owner
from dpfix.analysis.model.vocabulary import How, Kind, Search, Use, Value
from dpfix.analysis.project import syntax
from dpfix.findings import Fix
from dpfix.transforms.form import Form, require
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import callables, patches, per_replica
from dpfix.transforms.shared.containers import Container
from dpfix.transforms.shared.dispatch import BRANCH, DISPATCH, Stored
from dpfix.transforms.shared.moving import MOVE, Journey

_EFFECT = (
    "stays bound to the original module, "
    "so every replica runs it with the layers on the first device"
)


def check(facts: Facts) -> Iterator[Hazard]:
    for attribute in facts.assigned_attributes():
        stores = [store for store in facts.final_stores(attribute) if _is_hazard(facts, store)]
        if not stores or facts.is_managed(attribute):
            continue
        holdings = [holding for store in stores for holding in facts.holdings(attribute, store)]
        if any(holding.owned_by(Owner.ITSELF) for holding in holdings):
            continue  # That is for `aliased-container`.
        if attribute.name in facts.entries or any(facts.replica_reads(attribute)):
            yield Hazard(
                stores,
                f"`{attribute.name}` {_EFFECT}",
                _advice(attribute.name),
                [BRANCH if attribute.name == "forward" else DISPATCH, PER_REPLICA],
                Stored(attribute, stores),
            )
    for slot in facts.by_setattr(facts.module):
        name, (value,), _ = slot
        if _bound(facts, value) and facts.slot_reads(slot) and not facts.runs(value):
            reason = "it is stored by `setattr`, so dpfix cannot find every use"
            yield Hazard([value], f"`{name}` {_EFFECT}", _advice(name), reason)


def _advice(name: str) -> str:
    return f"make `{name}` a method of the class, which reaches the layers through `self`"


def _is_hazard(facts: Facts, store: ast.Attribute) -> bool:
    is_bound = bool(_bound(facts, store)) or _is_wrapped(facts, store)
    return is_bound and not patches.is_temporary(store) and not facts.runs(store, Search.NEAR)


def _bound(facts: Facts, store: ast.AST) -> list[Value]:
    return [
        leaf for leaf, _ in facts.leaves(facts.values(store)) if callables.is_bound(facts, leaf)
    ]


def _is_wrapped(facts: Facts, store: ast.Attribute) -> bool:
    """A wrapper such as `torch.compile(self.step)` keeps the method that it is given."""
    for kind, call, _, path, via, _ in facts.values(store):
        if kind is Kind.UNKNOWN and isinstance(call, ast.Call) and call.args and not (path or via):
            is_class = guesses.names_class(syntax.last_name(call))
            is_foreign = not (is_class or any(facts.callees(call)))
            methods = [value for value in facts.values(call.args[0]) if value.kind is Kind.METHOD]
            if is_foreign and any(callables.is_bound(facts, method) for method in methods):
                is_called = any(use.how is How.CALL for use in facts.follow(store))
                return is_called or store.attr in facts.entries
    return False


def _rebind(facts: Facts, stored: Stored) -> Fix:
    attribute, stores = stored
    for store in stores:
        require(not _is_wrapped(facts, store), "a wrapper keeps the method out of dpfix's sight")
        per_replica.check_is_copied(facts, facts.values(store))
        loose = Container(attribute, list(facts.holdings(attribute, store))).loose(facts)
        require(not loose, "it also holds unregistered layers")
    bound = [each for store in stores for each in _bound(facts, store)]
    callables.check_can_rebind(facts, attribute, bound)
    tensors = callables.kept_tensors(facts, bound)
    uses = [use for node in tensors for use in facts.journey(node, is_fixed=True)]
    moves = MOVE.plan(facts, Journey(attribute.name, uses, is_on_host=False)).edits if uses else ()
    if not callables.kept_modules(facts, bound):
        return Fix(f"move the tensors that `{attribute.name}` keeps where they are used", moves)
    edits = per_replica.decorate(facts, attribute, "_rebind")
    return Fix(f"bind `{attribute.name}` anew on each replica", (*edits, *moves))


def _replica_uses(facts: Facts, stored: Stored) -> Iterator[Use]:
    return per_replica.container_uses(facts, stored.attribute)


PER_REPLICA = Form(
    "a replica's own copy", _rebind, _replica_uses, per_replica.READS_A_COPY, is_inert=True
)
RULE = Rule(__name__, __doc__, check)
