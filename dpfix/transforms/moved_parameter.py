"""A parameter that is converted after it is made, as in `nn.Parameter(t).to(device)`.

A real conversion returns a plain tensor, which is never registered, trained or replicated.

Before:

```python
class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(4)).to(device)

    def forward(self, x):
        return x * self.scale
```

After:

```python
class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(4).to(device))

    def forward(self, x):
        return x * self.scale
```

The parameter now trains and adds a checkpoint key: load older checkpoints with `strict=False`.

It declines when other code assigns a plain tensor to the attribute, changes it in place, or
would initialise or optimise it differently once it is registered.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.library import Made
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Search, Use
from dpfix.analysis.project import syntax, variables
from dpfix.editing import operations as op
from dpfix.findings import Fix
from dpfix.transforms.form import Form, change, require
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import registering
from dpfix.transforms.shared.conversions import Conversion, conversions


class Moved(NamedTuple):
    attribute: Attribute
    conversions: list[Conversion]


def check(facts: Facts) -> Iterator[Hazard]:
    for attribute in facts.assigned_attributes():
        found = [c for store in facts.final_stores(attribute) for c in conversions(facts, store)]
        found = [each for each in found if each.trains is not False]
        if found and not facts.is_managed(attribute) and any(facts.replica_reads(attribute)):
            yield Hazard(
                list(dict.fromkeys(each.store for each in found)),
                f"converting the parameter makes `{attribute.name}` a plain tensor, "
                "which is not trained and stays on the first device",
                "convert the data first: `nn.Parameter(t.to(device))`",
                [CONVERT_FIRST],
                Moved(attribute, found),
            )


def _build(facts: Facts, moved: Moved) -> Fix:
    registering.check_class(facts, moved.attribute.cls)
    edits = []
    for store, calls, made, trains in moved.conversions:
        require(trains, "it may be a frozen table, which must not gain a checkpoint key")
        is_chain = made is getattr(calls[-1].func, "value", None) and calls[
            0
        ] in syntax.alternatives(syntax.value_of(store) or store)
        require(is_chain, "the parameter is made in one place and converted in another")
        require(
            len(syntax.targets_of(syntax.value_of(store) or store)) <= 1,
            "it is assigned to something else too",
        )
        require(made.args or syntax.keyword(made, "data"), "the parameter has no data to convert")
        require(not syntax.is_spread(made), "the parameter's arguments are spread")
        names = [
            syntax.last_name(node)
            for call in calls
            for given in syntax.arguments(call)
            for node in variables.sources(given)
        ]
        require(
            not any(
                name.lower().startswith(("int", "uint", "long", "short", "bool", "byte"))
                for name in names
            ),
            "a parameter of whole numbers cannot require gradients",
        )
        registering.check_is_ready(facts, store)
        edits.append(change(facts, calls[0], op.ConvertFirst(len(calls))))
    registering.check_visits(facts, moved.attribute.cls, [Kind.PARAMETER])
    return registering.announce(
        facts, moved.attribute, "convert the data before making the parameter", edits
    )


def _uses(facts: Facts, moved: Moved) -> Iterator[Use]:
    sure, stores = facts.certain, [each.store for each in moved.conversions]
    converted = [each.calls[0] for each in moved.conversions]
    for access in sure.accesses(moved.attribute, Search.PROJECT):
        values = sure.values(access.value) if access.value else ()
        is_parameter = all(
            v.kind is Kind.PARAMETER or v.is_none or (v.node in converted and access.node in stores)
            for v in values
        )
        if access.is_read:
            yield from sure.follow(access.node, carry=lambda use: _views(sure, use))
        elif not (access.is_write and is_parameter):
            yield Use(access.how or How.ESCAPE, access.node, access.node)


def _views(facts: Facts, use: Use) -> list[ast.AST]:
    """A view of a parameter cannot be changed in place either. Its `data` can."""
    signature = facts.signature_of(use.at) if isinstance(use.at, ast.Call) else None
    is_view = signature and signature.made is Made.VIEW and use.name != "detach"
    is_part = use.how in (How.INDEX, How.SLICE) or (use.how is How.ATTRIBUTE and use.name == "T")
    return [use.at] * bool(is_view or is_part)


CONVERT_FIRST = Form(
    "a registered parameter",
    _build,
    _uses,
    keeps={
        *(How.OPERAND, How.INDEX, How.SLICE, How.INSPECT, How.TRUTH, How.COMPARE, How.MOVE),
        *(How.ANY_DEVICE, How.INITIALISE, How.ITERATE, How.NUMBER, How.DISCARD),
        *((How.ATTRIBUTE, "data"), (How.ATTRIBUTE, "T"), (How.MUTATE, "data")),
    },
)
RULE = Rule(__name__, __doc__, check)
