"""The attributes that keep layers in plain containers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.ownership import Holding, Owner
from dpfix.analysis.model.vocabulary import Attribute, Value
from dpfix.analysis.model.weights import Weights


class Container(NamedTuple):
    attribute: Attribute
    holdings: list[Holding]

    def owned_by(self, owner: Owner) -> list[Value]:
        return [layer for holding in self.holdings for layer in holding.owned_by(owner)]

    def loose(self, facts: Facts) -> list[Value]:
        """The layers that nothing registers, less those that hold no tensor."""
        return [v for v in self.owned_by(Owner.NOBODY) if facts.weights_of(v) is not Weights.NONE]


def containers(facts: Facts) -> Iterator[Container]:
    for attribute in facts.assigned_attributes():
        holdings = [
            h for store in facts.final_stores(attribute) for h in facts.holdings(attribute, store)
        ]
        if holdings and not facts.is_managed(attribute):
            yield Container(attribute, holdings)
