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

from dpfix.analysis import tree
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import Class, Scope, code, is_self, own_name, scope_of
from dpfix.analysis.value import Kind, Value, has
from dpfix.transforms.rule import Hazard, Rule, matches_of

_ADVICE = "pass what is needed as an argument of `forward`, on each call"
_REASON = "the fix changes how the two classes call each other"


def check_attribute(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    stores = [holding.store for holding in facts.ownership.holdings(attribute) if holding.borrowed]
    for store in attribute.own_stores:
        if _is_weak_reference(facts, store) and any(
            _reaches_weights(facts, call, None)
            for read in facts.reach.reads(attribute)
            for call in facts.contents.aliases(tree.call_of(read) or read)
        ):
            stores.append(store)
    if stores:
        message = f"`{attribute.name}` refers to another module's weights without registering "
        yield Hazard(
            stores, message + "them, so every replica uses the originals", _ADVICE, _REASON
        )
    stores = [store for store in attribute.own_stores if _hands_over(facts, attribute, store)]
    if stores:
        message = f"the object in `{attribute.name}` keeps the original module or its layers, "
        yield Hazard(stores, message + "and uses them on every replica", _ADVICE, _REASON)


def _is_weak_reference(facts: Facts, store: ast.Attribute) -> bool:
    value = tree.value_of(store)
    is_weak = isinstance(value, ast.Call) and facts.names.dotted(value.func) in (
        "weakref.ref",
        "weakref.proxy",
    )
    return is_weak and not facts.reach.runs(store)


def _hands_over(facts: Facts, attribute: Attribute, store: ast.Attribute) -> bool:
    """`self.helper = Helper(self)`, where the helper later runs what it was given."""
    value = tree.value_of(store)
    for call in tree.find_all(value, ast.Call) if value else []:
        given = [a for a in tree.arguments(call) if "self" in code(a) or isinstance(a, ast.Lambda)]
        for made in facts.values.of(call) if given else []:
            init = (
                facts.classes.method(made.ref, "__init__") if isinstance(made.ref, Class) else None
            )
            bound = init.bind(call) if init and made.node is call else {}
            for parameter, argument in bound.items():
                if _is_lost_on(facts, made, argument) and _is_used_later(
                    facts, parameter, argument
                ):
                    return bool(facts.reach.reads(attribute)) and not facts.reach.runs_nearby(store)
    return False


def _is_lost_on(facts: Facts, receiver: Value, argument: ast.expr) -> bool:
    """Whether an argument holds weights in a way that the receiver does not register."""
    given = facts.values.of(argument)
    held = [node for value in given for node in facts.closures.held(value)]
    parts = [v for v in given if v.is_member and v.kind in (Kind.MODULE, Kind.PARAMETER)]
    is_unregistered = receiver.kind is Kind.OBJECT and not all(
        map(facts.ownership.is_weightless, parts)
    )
    return is_unregistered or any(map(facts.closures.uses_device_state, held))


def _is_used_later(facts: Facts, parameter: ast.arg, argument: ast.expr) -> bool:
    given = facts.values.of(argument)
    owner = scope_of(argument).owner if is_self(argument) else None
    uses = [
        alias for alias in facts.contents.aliases(parameter) if scope_of(alias).name != "__init__"
    ]
    return any(
        (_reaches_weights(facts, use, owner) or has(given, Kind.PARAMETER))
        and (facts.reach.runs(use) or scope_of(use).name == "__call__")
        for use in uses
    )


def _reaches_weights(facts: Facts, reference: ast.expr, owner: Class | None) -> bool:
    """Whether a use of a module calls it, one of its layers, or reads a weight."""
    part = tree.attribute_on(reference)
    if part is None:
        return tree.call_of(reference) is not None and not tree.attribute_on(tree.parent(reference))
    if owner and not facts.classes.method(owner, part.attr):
        values = [
            v for store in facts.attribute(owner, part.attr).stores for v in facts.values.of(store)
        ]
        setting = tree.attribute_on(part)
        is_setting = (
            setting and not tree.call_of(setting) and setting.attr not in ("weight", "bias")
        )
        return has(values, Kind.PARAMETER, Kind.BUFFER) or (
            has(values, Kind.MODULE) and not is_setting
        )
    inner = tree.attribute_on(part)
    names = [part.attr, inner.attr if inner else ""]
    has_input = (call := tree.call_of(part)) and any(map(facts.devices.is_on_replica, call.args))
    return bool(has_input) or "weight" in names or "bias" in names


def check_scope(facts: Facts, scope: Scope) -> Iterator[Hazard]:
    """`self.__dict__["name"] = module` and `object.__setattr__(self, "name", module)`."""
    cls = scope.owner
    hidden: list[tuple[ast.expr, ast.expr, ast.expr | None]] = []
    for node in scope.index.attributes.get("__dict__", []):
        outer = tree.parent(node)
        if own_name(node) and isinstance(outer, ast.Subscript) and tree.is_store(outer):
            hidden.append((outer, outer.slice, tree.value_of(outer)))
    for call in filter(None, map(tree.call_of, scope.index.attributes.get("__setattr__", []))):
        if len(call.args) == 3 and is_self(call.args[0]):
            hidden.append((call, call.args[1], call.args[2]))
    for site, key, value in hidden:
        name = tree.string_of(key)
        if not (cls and name and value and facts.classes.is_module(cls)) or facts.reach.runs(site):
            continue
        given = [v for each in facts.values.of(value) for v in facts.usage.from_callers(each)]
        reads = facts.reach.reads(facts.attribute(cls, name))
        uses = [alias for read in reads for alias in facts.contents.aliases(read)]
        if has(given, Kind.MODULE, Kind.UNKNOWN) and any(
            _reaches_weights(facts, u, None) for u in uses
        ):
            message = f"`{name}` is kept out of the module tree, so every replica uses the original"
            yield Hazard([site], message, _ADVICE, "it is hidden on purpose")


_CUES = matches_of(r"__(?:dict__\[|setattr__\()")
RULE = Rule(__name__, __doc__, check_attribute, check_scope, _CUES, rewrites=False)
