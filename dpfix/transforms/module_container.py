"""Modules or parameters that only a plain list, tuple or dict holds.

PyTorch does not see them, so they are never moved, trained, saved or copied to a replica.

Before:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(3)]

    def forward(self, x):
        return sum(layer(x) for layer in self.layers)
```

After:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(4, 4) for _ in range(3)])

    def forward(self, x):
        return sum(layer(x) for layer in self.layers)
```

The layers now train, follow `eval()` and `.to()`, and add checkpoint keys: load older checkpoints
with `strict=False`. A dict becomes a `ModuleDict`, nested containers are wrapped too, and a read
that needs a real list becomes `list(self.layers)`.

Where a registered container would not do, the plain one stays. A loop registers each element by
name, and `@_per_replica` gives a replica its own elements (see `aliased-container`). That covers
keys that are no names, functions among the layers, and parameters, since a `ParameterList` is
empty on a replica in older PyTorch.

It declines when the layers look hidden on purpose (a lone `[model]`, frozen layers, a comment that
says so), when they are shared with other layers or trained by hand, when code that visits the
model's parts would change or count them, and when dpfix cannot follow every use. Layers in an
object that is no Module, or in a list stored by `setattr`, are only reported.
"""

import ast
import re
from collections.abc import Iterator

from dpfix.analysis.model import library
from dpfix.analysis.model.accesses import assigned_names
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.members import attribute_values
from dpfix.analysis.model.ownership import Owner
from dpfix.analysis.model.slots import Slot
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Use, Value, classes_of, has, only
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, function_of, in_init, in_same_scope, scope_of
from dpfix.editing import edits
from dpfix.editing.support import Support, check_unbound
from dpfix.findings import Fix
from dpfix.transforms.form import Form, brief, require, unused_attribute
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import callables, loose_layers, objects, per_replica, registering
from dpfix.transforms.shared.containers import Container, containers
from dpfix.transforms.shared.module_list import MODULE_LIST

_EFFECT = (
    "unregistered modules or parameters, so every replica uses the originals on the first device"
)


def check(facts: Facts) -> Iterator[Hazard]:
    for container in containers(facts):
        if container.loose(facts) and not container.owned_by(Owner.ANOTHER):
            name, store = container.attribute.name, container.holdings[0].store
            wrapper = "ModuleDict" if has(facts.values(store), Kind.DICT) else "ModuleList"
            if only(container.loose(facts), Kind.PARAMETER):
                wrapper = wrapper.replace("Module", "Parameter")
            yield Hazard(
                [holding.store for holding in container.holdings if holding.owned_by(Owner.NOBODY)],
                f"`{name}` holds {_EFFECT}",
                f"make `{name}` an `nn.{wrapper}`; if it must stay out of checkpoints, "
                "also drop its keys in a `state_dict` hook",
                [MODULE_LIST, BY_NAME],
                container,
            )
    yield from _in_objects(facts)
    for slot in facts.by_setattr(facts.module):
        if _runs_loose_layers(facts, slot):
            advice = f"wrap `{brief(slot.stores[0])}` in an `nn.ModuleList` or `nn.ModuleDict`"
            reason = "it is stored by `setattr`, so dpfix cannot find every use"
            yield Hazard(slot.stores, f"`{slot.name}` holds {_EFFECT}", advice, reason)


def _is_loose(facts: Facts, value: Value, cls: Class) -> bool:
    is_made = value.is_layer and isinstance(value.node, ast.Call) and facts.holds_tensors(value)
    return is_made and facts.owner_of(value._replace(whole=None), cls) is Owner.NOBODY


def _runs_loose_layers(facts: Facts, slot: Slot) -> bool:
    cls = scope_of(slot.stores[0]).owner
    for value, path in facts.leaves(facts.values(slot.stores[0])) if cls else ():
        if cls and path and _is_loose(facts, value, cls) and not facts.runs(slot.stores[0]):
            uses = (use for read in facts.slot_reads(slot) for use in facts.follow(read, path))
            if any(use.how in (How.CALL, How.OPERAND) for use in uses):
                return True
    return False


def _in_objects(facts: Facts) -> Iterator[Hazard]:
    """Layers that only an object holds which is no Module."""
    for attribute in facts.assigned_attributes():
        for store in facts.final_stores(attribute):
            for helper in objects.helpers_in(facts, store):
                if _holds_loose_layers(facts, attribute, helper) and not facts.runs(store):
                    kind = syntax.last_name(helper.node)
                    advice = (
                        f"derive `{kind}` from `nn.Module`, and call `super().__init__()` first"
                    )
                    yield Hazard(
                        [store],
                        f"the object in `{attribute.name}` holds {_EFFECT}",
                        advice if classes_of([helper]) else f"use an `nn.ModuleDict` for `{kind}`",
                        f"`{kind}` would have to become a Module",
                    )


def _holds_loose_layers(facts: Facts, attribute: Attribute, helper: Value) -> bool:
    if any(map(facts.classes.outside_bases, classes_of([helper]))):
        return False  # It may be a Module after all.
    held = {
        field.name: facts.leaves(g for v in attribute_values(facts, field) for g in facts.given(v))
        for field in objects.fields(facts, helper)
    }
    for name, leaves in held.items():
        if any(_is_loose(facts, value, attribute.cls) for value, _ in leaves):
            fields = (field for field in objects.fields(facts, helper) if field.name == name)
            if any(any(facts.replica_reads(field)) for field in fields):
                return any(facts.replica_reads(attribute))
    given = getattr(helper.node, "keywords", []) if helper.dotted.endswith("Namespace") else []
    names = {
        k.arg
        for k in given
        if any(_is_loose(facts, v, attribute.cls) for v in facts.values(k.value))
    }
    return bool(names) and any(
        facts.use_at(read).name in names for read in facts.replica_reads(attribute)
    )


def _last_statement(container: Container) -> ast.stmt:
    """The end of the block that assigns the container, where it must be complete."""
    return edits.block_of(syntax.statement_of(container.holdings[0].store))[-1]


def _register_by_name(facts: Facts, container: Container) -> Fix:
    """The container stays what it is, and each element also gets a name of its own."""
    attribute, store = container.attribute, container.holdings[0].store
    init, last = function_of(store), _last_statement(container)
    assert init and init.receiver
    loose_layers.check(facts, container, before=last)
    is_straight = in_init(store) and not init.index.returns and not syntax.loops(store)
    require(
        is_straight, "a registered container cannot stand for it, and no one place completes it"
    )
    registering.check_is_ready(facts, last)
    found = loose_layers.elements(facts, container)
    for value, path in found:
        is_function = value.kind is Kind.FUNCTION and not callables.is_bound(facts, value)
        require(is_function or value.is_layer, f"`{brief(value.node)}` may be no module")

        require(len(path) == 1, "it is nested in a way that registered containers cannot be")
    layers = [value for value, _ in found if value.is_layer]
    is_module, wholes = only(layers, Kind.MODULE), facts.certain.origins(store)
    require(is_module or only(layers, Kind.PARAMETER), "it mixes parameters with modules")
    is_dict = only(wholes, Kind.DICT)
    require(is_dict or only(wholes, Kind.LIST, Kind.TUPLE), "it may be no list, tuple or dict")
    me, prefix = init.receiver.arg, attribute.name
    taken = [
        n for c in facts.classes.family(attribute.cls) for n in assigned_names(facts.project, c)
    ]
    for name in [
        f"{prefix}_0",
        f"{prefix}_1",
        *filter(re.compile(rf"{prefix}_\d+").fullmatch, taken),
    ]:
        unused_attribute(facts, attribute.cls, name)
    check_unbound("enumerate", last)

    support, index = Support(facts, store), init.unused_name("index")
    item = init.unused_name("layer" if is_module else "parameter")
    method = "add_module" if is_module else "register_parameter"
    body = f'{me}.{method}(f"{prefix}_{{{index}}}", {item})'
    if len(layers) < len(found) or container.is_seen:
        kind = support.spell("torch.nn.Module" if is_module else "torch.nn.Parameter")
        body = f"if isinstance({item}, {kind}):\n        {body}"
    source = f"{me}.{attribute.name}.values()" if is_dict else f"{me}.{attribute.name}"
    changes = edits.insert_after(last, f"for {index}, {item} in enumerate({source}):\n    {body}")
    changes = [*support.edits, *changes, *per_replica.decorate(facts, attribute)]
    return loose_layers.finish(facts, container, changes)


def _later_uses(facts: Facts, container: Container) -> Iterator[Use]:
    """The uses of the container, less the changes that come before its elements are registered."""
    store, last, sure = container.holdings[0].store, _last_statement(container), facts.certain
    made = sure.origins(store)
    shared = (use for value in made for use in sure.follow(value.node, value.path, value.via))
    for use in [*sure.uses_of(container.attribute), *shared]:
        is_field = use.how in (How.ATTRIBUTE, How.METHOD) and not use.name.startswith("_")
        if is_field and all(value.ref == library.NAMED_TUPLE for value in made):
            continue
        is_earlier = in_same_scope(use.at, store) and syntax.end(use.at) <= syntax.end(last)
        is_in_maker = any(value.via and in_same_scope(use.at, value.node) for value in made)
        if not (use.at is store or (use.how is How.MUTATE and (is_earlier or is_in_maker))):
            yield use


BY_NAME = Form(
    "registering its elements",
    _register_by_name,
    _later_uses,
    keeps={
        *(How.ITERATE, How.INDEX, How.SLICE, How.INSPECT, How.TRUTH, How.CONTAINS, How.COMPARE),
        *(How.TYPE_TEST, How.SHOW, How.NUMBER, How.OPERAND, How.DISCARD, How.EXISTS),
    },
)
RULE = Rule(__name__, __doc__, check)
