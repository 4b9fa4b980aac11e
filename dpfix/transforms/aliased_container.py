"""A plain container of modules or parameters that are also registered under other names.

A replica gets its own children but shares the container, which still holds the originals.
`nn.ModuleList` would save every weight twice and break strict loading, so dpfix adds a small
descriptor to the file instead.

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
class Net(nn.Module):
    bands = _ChildrenByName()

    def __init__(self):
        super().__init__()
        self.low, self.high = nn.Linear(4, 4), nn.Linear(4, 4)
        self.bands = [self.low, self.high]

    def forward(self, x):
        return sum(band(x) for band in self.bands)
```

On the original module the attribute is the same list as before, so checkpoint keys, old pickles
and code that appends to it keep working. A replica looks each element up by the name it is
registered under. Dicts, tuples, parameters and deeper layers get the longer `_MembersByName`.
With `--registered-lists module-list` you get a plain `nn.ModuleList` where one fits, and new keys.

It declines when `forward` changes the container, or when some element may not be registered.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.ownership import Owner
from dpfix.analysis.model.vocabulary import How, Use
from dpfix.analysis.model.weights import Weights
from dpfix.findings import Fix
from dpfix.transforms.form import Form, require
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import callables, per_replica
from dpfix.transforms.shared.containers import Container, containers
from dpfix.transforms.shared.module_list import MODULE_LIST


def check(facts: Facts) -> Iterator[Hazard]:
    for container in containers(facts):
        own = container.owned_by(Owner.ITSELF)
        has_weights = any(facts.weights_of(layer) is not Weights.NONE for layer in own)
        if has_weights and not container.owned_by(Owner.ANOTHER) and not container.loose(facts):
            name = container.attribute.name
            yield Hazard(
                [holding.store for holding in container.holdings],
                f"`{name}` is a plain container of registered modules or parameters; "
                "on a replica it still holds the originals on the first device",
                "store their names, and fetch them with `getattr(self, name)` where they are used",
                [MODULE_LIST] * (facts.settings.registered_lists == "module-list") + [PER_REPLICA],
                container,
            )


def _build(facts: Facts, container: Container) -> Fix:
    attribute = container.attribute
    for layer in (layer for holding in container.holdings for layer in holding.layers):
        require(
            not facts.is_sometimes_loose(layer),
            "some elements are registered only under a condition",
        )
        is_slice = isinstance(getattr(layer.value.node, "slice", None), ast.Slice)
        require(
            not is_slice or layer.value.path,
            "a slice of a container is a new module, which has no name",
        )
    stores = [holding.store for holding in container.holdings]
    per_replica.check_is_copied(facts, [value for store in stores for value in facts.values(store)])
    others = [other.value for holding in container.holdings for other in holding.others]
    bound = [value for value in others if callables.is_bound(facts, value)]
    require(
        not callables.kept_tensors(facts, bound),
        "it also holds a function that keeps a plain tensor",
    )
    callables.check_can_rebind(facts, attribute, bound)
    edits = per_replica.decorate(facts, attribute, "_rebind" if bound else "")
    return Fix(f"let each replica read its own `{attribute.name}`", tuple(edits))


def _uses(facts: Facts, container: Container) -> Iterator[Use]:
    outer = per_replica.container_uses(facts, container.attribute)
    yield from (use for use in outer if use.how is not How.ESCAPE)
    paths = dict.fromkeys(layer.path for holding in container.holdings for layer in holding.layers)
    reads = list(facts.replica_reads(container.attribute))
    uses = [use for read in reads for path in paths for use in facts.deep_uses(read, path)]
    # Where a replica only hands the layers on, that code may mean to reach the originals.
    is_run = any(
        use.how in (How.CALL, How.METHOD, How.OPERAND, How.REGISTER, How.COMPARE) for use in uses
    )
    for use in uses:
        if use.how is How.VISIT:
            yield from facts.visited(use)
        elif not (use.how is How.ESCAPE and is_run):
            yield use


PER_REPLICA = Form("a replica's own copy", _build, _uses, per_replica.READS_A_COPY - {How.ESCAPE})
RULE = Rule(__name__, __doc__, check)
