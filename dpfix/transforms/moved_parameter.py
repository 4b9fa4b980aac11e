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

It declines when other code assigns a plain tensor to the attribute, changes it in place, hands it
to code out of sight, or would initialise it differently once it is registered. A table with
`requires_grad=False` gains no key: it is a `plain-tensor`.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from dpfix.analysis.model import guesses
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Place, Search, Use
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import scope_of
from dpfix.editing import operations as op
from dpfix.findings import Fix
from dpfix.transforms.form import Form, brief, change, require, where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import originals, registering
from dpfix.transforms.shared.conversions import Conversion, conversions

_OTHER_PRECISIONS = {"double", "half", "bfloat16", "float64", "float16"}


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
                f"call `.{syntax.last_name(found[0].calls[0])}(...)` on the data inside "
                f"`{brief(found[0].made)}`, not on the parameter",
                [CONVERT_FIRST],
                Moved(attribute, found),
            )


def _build(facts: Facts, moved: Moved) -> Fix:
    cls, edits = moved.attribute.cls, []
    registering.check_class(facts, moved.attribute)
    for store, calls, made, trains in moved.conversions:
        require(trains, "it may be a frozen table, which must not gain a checkpoint key")
        value = syntax.value_of(store) or store
        is_chain = made is syntax.receiver_of(calls[-1]) and calls[0] in syntax.alternatives(value)
        require(is_chain, "the parameter is made in one place and converted in another")
        require(len(syntax.targets_of(value)) <= 1, "it is assigned to something else too")
        has_data = syntax.argument(made, 0, "data") and not syntax.is_spread(made)
        require(has_data, "the parameter's data is not written out")
        given = [n for call in calls for a in syntax.arguments(call) for n in variables.sources(a)]
        is_whole = any(guesses.names_whole_numbers(syntax.last_name(node)) for node in given)
        require(not is_whole, "a parameter of whole numbers cannot require gradients")
        if not _OTHER_PRECISIONS.isdisjoint(map(syntax.last_name, [*calls, *given])):
            for _, use in facts.certain.visits(cls, Kind.PARAMETER):
                require(
                    use.name != "dtype", f"{where(use.node)} may take its dtype for the model's"
                )
        registering.check_is_ready(facts, store)
        require(
            facts.is_constructor(scope_of(store)), "a fresh model would lack its checkpoint key"
        )
        edits.append(change(facts, calls[0], op.ConvertFirst(len(calls))))
    registering.check_visits(facts, cls, [Kind.PARAMETER])
    summary = "convert the data before making the parameter"
    return registering.announce(facts, moved.attribute, summary, edits)


def _uses(facts: Facts, moved: Moved) -> Iterator[Use]:
    sure, converted = facts.certain, [(each.store, each.calls[0]) for each in moved.conversions]
    for access in sure.accesses(moved.attribute, Search.PROJECT):
        values = sure.values(access.value) if access.value else ()
        others = [v for v in values if (access.node, v.node) not in converted and not v.is_none]
        if access.is_read:
            for use in sure.follow(access.node, carry=partial(_keeps_gradients, sure)):
                is_lost = use.how is How.MUTATE and facts.runs(use.at)
                yield use._replace(name="") if is_lost else use
                for each in facts.follow(use.at) if use.name == "device" else ():
                    originals.check_may_follow(facts, each.at)
            yield from (use for use in facts.journey(access.node) if _is_on_host(facts, use))
        elif not (
            access.is_write
            and access.own_class
            and all(value.kind is Kind.PARAMETER for value in others)
        ):
            yield Use(access.how or How.ESCAPE, access.node, access.node)


def _is_on_host(facts: Facts, use: Use) -> bool:
    """Once it is registered, it follows the model off the host."""
    return use.how is How.MIX and any(
        facts.places(n) == (Place.HOST,) for n in facts.companions(use)
    )


def _keeps_gradients(facts: Facts, use: Use) -> bool:
    """A view of a parameter cannot be changed in place either. Its `data` can."""
    is_view = facts.gives_a_view(use) or use.how is How.MOVE
    return is_view and use.name not in ("detach", "data")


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
