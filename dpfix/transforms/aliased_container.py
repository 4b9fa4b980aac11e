"""A plain container of modules or parameters that are also registered under other names.

A replica gets its own children but shares the container, which still holds the originals.
`nn.ModuleList` would save every weight twice and break strict loading, so dpfix adds a
helper instead.

Before:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.low, self.high = nn.Linear(4, 4), nn.Linear(4, 4)
        self.bands = [self.low, self.high]

    def forward(self, x):
        return sum(band(x) for band in self.bands)
```

After:

```python
@_per_replica("bands")
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.low, self.high = nn.Linear(4, 4), nn.Linear(4, 4)
        self.bands = [self.low, self.high]

    def forward(self, x):
        return sum(band(x) for band in self.bands)
```

The decorator only hooks into replication. On the original module the attribute is the same list as
before, so checkpoint keys, old pickles and TorchScript keep working. A replica reads a copy of the
list, tuple, set or dict that holds its own layers. With `--registered-lists module-list` you get a
plain `nn.ModuleList` where one fits, and new keys.

Where a `ModuleList` or `Sequential` already holds the same layers in the same order, `forward`
reads that one, and needs no helper. Not so for layers which quantisation would replace.

It declines when a replica changes the container or its layers, when it only hands them to code out
of sight, and when some element may not be registered, or is replaced later.
"""

import ast
from collections.abc import Iterator

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.holders import may_hold
from dpfix.analysis.model.ownership import Owner
from dpfix.analysis.model.vocabulary import How, Use
from dpfix.analysis.project import syntax
from dpfix.findings import Fix
from dpfix.transforms.form import Form, require, where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import callables, loose_layers, originals, per_replica
from dpfix.transforms.shared.containers import Container, containers
from dpfix.transforms.shared.existing_list import EXISTING_LIST
from dpfix.transforms.shared.module_list import MODULE_LIST

_RUNS = (How.CALL, How.METHOD, How.OPERAND, How.REGISTER, How.COMPARE)


def check(facts: Facts) -> Iterator[Hazard]:
    wants_keys = facts.settings.registered_lists == "module-list"
    for container in containers(facts):
        is_own = not container.owned_by(Owner.ANOTHER) and not container.loose(facts)
        if is_own and any(map(facts.holds_tensors, container.owned_by(Owner.ITSELF))):
            yield Hazard(
                [holding.store for holding in container.holdings],
                f"`{container.attribute.name}` is a plain container of registered modules or "
                "parameters; on a replica it still holds the originals on the first device",
                f"keep their names in `{container.attribute.name}`, and fetch each with "
                "`getattr(self, name)` where it is used",
                [MODULE_LIST] * wants_keys + [EXISTING_LIST, PER_REPLICA],
                container,
            )


def _build(facts: Facts, container: Container) -> Fix:
    attribute, holdings, _ = container
    for layer in (each.value for holding in holdings for each in holding.layers):
        require(not facts.is_sometimes_loose(layer), "some elements may not stay registered")
        is_slice = isinstance(getattr(layer.node, "slice", None), ast.Slice) and not layer.path
        require(not is_slice, "a slice of a container is a new module, which has no name")
    known = {
        given.node for layer in container.owned_by(Owner.ITSELF) for given in facts.given(layer)
    }
    for value, path in loose_layers.elements(facts, container):
        if path and value.is_layer and value.node not in known and facts.holds_tensors(value):
            is_own = facts.owner_of(value, attribute.cls) is Owner.ITSELF
            require(is_own, f"{where(value.node)} adds a layer that is not registered")
    for holding in holdings:
        values = facts.values(holding.store)
        per_replica.check_is_copied(facts, values)
        added = [use.at for value in values for use in facts.changes(value)]
        for node in [syntax.value_of(holding.store) or holding.store, *added]:
            per_replica.check_stays_registered(facts, attribute.cls, node)
    others = [other.value for holding in holdings for other in holding.others]
    originals.check_hides_no_layer(facts, others)
    norms = [layer for layer in container.owned_by(Owner.ITSELF) if "BatchNorm" in layer.dotted]
    for module in facts.project.texts.having("convert_sync_batchnorm") if norms else ():
        for call in module.calls_named("convert_sync_batchnorm"):
            is_ours = any(may_hold(facts.certain, each, attribute.cls) for each in call.args[:1])
            require(not is_ours, f"{where(call)} replaces its norms, so no replica has a copy")
    bound = [value for value in others if callables.is_bound(facts, value)]
    require(
        not callables.kept_tensors(facts, bound),
        "it also holds a function that keeps a plain tensor",
    )
    callables.check_can_rebind(facts, attribute, bound)
    originals.check_layers(facts, container.owned_by(Owner.ITSELF))
    edits = per_replica.decorate(facts, attribute, "_rebind" if bound else "")
    return Fix(f"let each replica read its own `{attribute.name}`", tuple(edits))


def _uses(facts: Facts, container: Container) -> Iterator[Use]:
    outer = per_replica.container_uses(facts, container.attribute)
    yield from (use for use in outer if use.how is not How.ESCAPE)
    layers = [layer for holding in container.holdings for layer in holding.layers]
    paths, reads = (
        dict.fromkeys(layer.path for layer in layers),
        facts.replica_reads(container.attribute),
    )
    uses = [use for read in reads for path in paths for use in facts.deep_uses(read, path)]
    # Where a replica only hands the layers on, that code may mean to reach the originals.
    is_run = any(use.how in _RUNS for use in uses)
    for use in uses:
        originals.check_use(facts, use, [layer.value for layer in layers])
        if use.how is How.VISIT:
            yield from facts.visited(use)
        elif not (use.how is How.ESCAPE and is_run):
            yield use


PER_REPLICA = Form(
    "a replica's own copy", _build, _uses, per_replica.READS_A_COPY - {How.ESCAPE}, is_inert=True
)
RULE = Rule(__name__, __doc__, check)
