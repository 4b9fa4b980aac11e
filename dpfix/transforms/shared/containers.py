"""The attributes that keep layers in plain containers."""

from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.ownership import Holding, Owner
from dpfix.analysis.model.vocabulary import Attribute, Value


class Container(NamedTuple):
    attribute: Attribute
    holdings: list[Holding]
    is_seen: bool = False
    """Whether a run has found layers with weights in it."""

    def owned_by(self, owner: Owner) -> list[Value]:
        return [layer for holding in self.holdings for layer in holding.owned_by(owner)]

    def loose(self, facts: Facts) -> list[Value]:
        """The layers that nothing registers, less those that hold no tensor."""
        return list(filter(facts.holds_tensors, self.owned_by(Owner.NOBODY)))


def containers(facts: Facts) -> Iterator[Container]:
    for attribute in facts.assigned_attributes():
        stores = facts.final_stores(attribute)
        holdings = [holding for store in stores for holding in facts.holdings(attribute, store)]
        if holdings and not facts.is_managed(attribute):
            yield Container(attribute, holdings)
