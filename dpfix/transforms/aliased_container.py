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
from contextlib import suppress
from functools import partial

from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.ownership import Holding
from dpfix.analysis.scopes import scope_of
from dpfix.analysis.value import Kind, has, only
from dpfix.findings import Fix
from dpfix.rewriting import support
from dpfix.rewriting.by_name import look_up_by_name
from dpfix.rewriting.edits import Decline
from dpfix.rewriting.registering import Registering
from dpfix.transforms.rule import Hazard, Rule


def check(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    holdings = [
        holding
        for holding in facts.ownership.holdings(attribute)
        if holding.registered
        and not holding.borrowed
        and all(map(facts.ownership.is_weightless, holding.loose))
    ]
    if holdings:
        yield Hazard(
            [holding.store for holding in holdings],
            f"`{attribute.name}` is a plain container of registered modules or parameters; "
            "on a replica it still holds the originals on the first device",
            "store their names, and fetch them with `getattr(self, name)` where they are used",
            partial(rewrite, facts, attribute, holdings),
        )


def rewrite(facts: Facts, attribute: Attribute, holdings: list[Holding]) -> Fix:
    if any(map(facts.ownership.is_partly_registered, holdings)):
        raise Decline("some elements are registered only under a condition")
    if any(
        leaf.kind is Kind.FUNCTION and facts.closures.held(leaf)
        for h in holdings
        for leaf in h.others
    ):
        raise Decline("it also holds a function that captures the original module")
    leaves = [leaf for holding in holdings for leaf in holding.registered]
    if any(
        isinstance(getattr(leaf.node, "slice", None), ast.Slice) and not leaf.depth
        for leaf in leaves
    ):
        raise Decline("a slice of a container is a new module, which has no name")
    if facts.settings.registered_lists == "module-list":
        with suppress(Decline):
            plan = Registering(facts, attribute, holdings)
            summary = f"register `{attribute.name}` too"
            return Fix(summary, tuple(plan.edits), (str(attribute),), plan.support.edits)
    plain = [store for store in attribute.stores if not only(facts.values.of(store), Kind.MODULE)]
    is_simple = all(is_list_of_children(facts, store) for store in plain)
    return look_up_by_name(facts, attribute, support.CHILDREN if is_simple else support.MEMBERS)


def is_list_of_children(facts: Facts, store: ast.Attribute) -> bool:
    values, cls = facts.values.of(store), scope_of(store).owner
    items = [item for value in values for item in facts.contents.items(value)]
    return (
        cls is not None
        and only(values, Kind.LIST)
        and not has(items, Kind.PARAMETER)
        and all(item.is_none or facts.ownership.is_direct_child(item, cls) for item in items)
    )


RULE = Rule(__name__, __doc__, check_attribute=check)
