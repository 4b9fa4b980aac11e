"""A child or helper object that keeps its owner, or the owner's layers, outside the module tree.

The replica's child still points at the original owner, on the first device. Registering the
reference would make a cycle, or save the weights twice.

Before:

```python
class Runner:
    def __init__(self, layer):
        self.layer = layer

    def run(self, x):
        return self.layer(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.runner = Runner(self.fc)

    def forward(self, x):
        return self.runner.run(x)
```

After:

```python
class Runner:
    def __init__(self, layer):
        self.layer = layer

    def run(self, x):
        return self.layer(x)


@_per_replica("runner", convert=_copy)
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.runner = Runner(self.fc)

    def forward(self, x):
        return self.runner.run(x)
```

Each replica gets a copy of the object, with its own layers. That also mends a list-like proxy of
the owner. It declines an object that keeps state or a bound method, and a child Module that hides
its owner, as in `self.owner = [owner]`. Pass such a child what it needs on each call.

It is reported only when code on a replica reaches a layer or a tensor through the reference.
Reading the owner's settings is harmless, and so is a callback that only updates the original.
"""

import ast
from collections.abc import Iterable, Iterator

from dpfix.analysis.model import library
from dpfix.analysis.model.accesses import own_accesses
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.ownership import Owner
from dpfix.analysis.model.vocabulary import (
    TENSORS,
    Access,
    Attribute,
    How,
    Kind,
    Search,
    Use,
    Value,
    classes_of,
    functions_of,
    has,
)
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, in_init, in_same_scope, own_name, scope_of
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import callables, objects, originals
from dpfix.transforms.shared.containers import containers

_REASON = "the fix changes how the two classes call each other"


def check(facts: Facts) -> Iterator[Hazard]:
    holdings = {each.attribute: each.holdings for each in containers(facts)}
    for attribute in facts.assigned_attributes():
        name, own = attribute.name, facts.own_stores(attribute)
        advice = f"drop `{name}`, and pass what is read through it as an argument, on each call"
        borrowed = [h.store for h in holdings.get(attribute, []) if h.owned_by(Owner.ANOTHER)]
        if stores := borrowed or [store for store in own if _is_weak(facts, attribute, store)]:
            message = f"`{name}` refers to another module's weights without registering them, "
            yield Hazard(stores, message + "so every replica uses the originals", advice, _REASON)
        stores = [store for store in own if _hands_over(facts, attribute, store)]
        if stores and not facts.is_managed(attribute):
            message = f"the object in `{name}` keeps the original module or its layers, "
            is_helper = all(objects.helpers_in(facts, store) for store in stores)
            forms, kept = [objects.COPY] if is_helper else _REASON, objects.Kept(attribute, stores)
            advice = f"pass the layers to `{name}` on each call, in place of keeping them in it"
            yield Hazard(stores, message + "and uses them on every replica", advice, forms, kept)
        for access in own_accesses(facts.project, *attribute):
            if access.how is How.ESCAPE and _hides_a_module(facts, attribute, access):
                message = f"`{name}` is kept out of the module tree, "
                message += "so every replica uses the original"
                yield Hazard([access.node], message, advice, "it is hidden on purpose")


def _is_weak(facts: Facts, attribute: Attribute, store: ast.Attribute) -> bool:
    is_weak = any(value.dotted.startswith("weakref.") for value in facts.values(store))
    reads = (syntax.call_of(read) or read for read in facts.replica_reads(attribute))
    return is_weak and not facts.runs(store) and _any_reaches_weights(facts, reads)


def _hides_a_module(facts: Facts, attribute: Attribute, access: Access) -> bool:
    """`self.__dict__["name"] = module` and `object.__setattr__(self, "name", module)`."""
    if not has(facts.origins(access.value), Kind.MODULE, Kind.UNKNOWN) or facts.runs(access.node):
        return False
    return _any_reaches_weights(facts, facts.replica_reads(attribute))


def _any_reaches_weights(facts: Facts, reads: Iterable[ast.AST]) -> bool:
    return any(_reaches_weights(facts, use) for read in reads for use in facts.follow(read))


def _hands_over(facts: Facts, attribute: Attribute, store: ast.Attribute) -> bool:
    """`self.helper = Helper(self)`, where the helper later runs what it was given."""
    for made, _ in facts.leaves(facts.values(store)):
        call = made.node
        if classes_of([made]) and isinstance(call, ast.Call) and in_same_scope(call, store):
            given = syntax.arguments(call)
            if any(_is_lost_on(facts, made, a) and _is_used_later(facts, a) for a in given):
                return any(facts.replica_reads(attribute)) and not facts.runs(store, Search.NEAR)
    return False


def _is_lost_on(facts: Facts, receiver: Value, argument: ast.expr) -> bool:
    """Whether an argument holds weights in a way that the receiver does not register."""
    values = facts.values(argument)
    own = [value for value in values if value.is_layer and (value.is_self or value.is_member)]
    has_weights = any(value.is_self or facts.holds_tensors(value) for value in own)
    is_unregistered = receiver.kind is Kind.OBJECT and has_weights
    bound = [value for value in values if callables.is_bound(facts, value)]
    return is_unregistered or not all(_updates_the_original(facts, value) for value in bound)


def _updates_the_original(facts: Facts, callback: Value) -> bool:
    """A callback that sets state and runs no layer is lent on purpose, as in synchronised norms."""
    functions = originals.reached(facts, functions_of([callback]))
    nodes = [node for function in functions for node in syntax.walk_body(function.node)]
    is_layer = (has(facts.called(node), Kind.MODULE) for node in nodes)
    return any(own_name(node) and syntax.is_store(node) for node in nodes) and not any(is_layer)


def _is_used_later(facts: Facts, argument: ast.expr) -> bool:
    values = facts.values(argument)
    return any(
        (has(values, Kind.PARAMETER) or _reaches_weights(facts, use, classes_of(values)))
        and (scope_of(use.at).name == "__call__" or facts.runs(use.at))
        for use in facts.follow(argument)
        if scope_of(use.at).owner is not scope_of(argument).owner and not in_init(use.at)
    )


def _reaches_weights(facts: Facts, use: Use, classes: Iterable[Class] = ()) -> bool:
    """Whether a use of a module runs it or one of its layers, or reads a weight."""
    is_proxy = scope_of(use.at).name in ("__getitem__", "__iter__")  # It hands out children.
    if use.how in (How.CALL, How.METHOD) and isinstance(use.at, ast.Call):
        is_fed = any(map(facts.is_on_replica, syntax.arguments(use.at)))
        return is_fed or scope_of(use.at).name == "__call__"
    if use.how is not How.ATTRIBUTE:
        return use.how is How.INDEX and is_proxy
    if use.name in ("getattr", "_modules") and is_proxy:
        return True
    stores = [store for cls in classes for store in facts.own_stores(Attribute(cls, use.name))]
    is_tensor = use.name in library.WEIGHTS or any(has(facts.values(s), *TENSORS) for s in stores)
    return is_tensor or _reaches_weights(facts, facts.use_at(use.at))


RULE = Rule(__name__, __doc__, check)
