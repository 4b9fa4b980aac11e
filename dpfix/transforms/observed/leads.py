"""The ways to mend an observation, in the order in which they are tried."""

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dpfix.analysis.model.facts import Facts
from dpfix.observations import Observation
from dpfix.transforms.form import Form
from dpfix.transforms.observed import holders, meetings

_MOVED = ("plain-tensor", "host-tensor", "fixed-device", "shared-state")
"""The rules that a move mends. It would only hide a layer that is left out or left behind."""
_GUESSES = 3
"""How many of the operations in a line are tried, where a run knows only the line."""


class Lead(NamedTuple):
    observation: Observation
    path: str
    """The file to change."""
    find: Callable[[Facts, Observation, tuple[int, ...]], tuple[ast.AST, object]]
    """Gives the site of the finding and the form's subject, or declines."""
    form: Form[object]
    place: tuple[int, ...] = ()
    """Which class of the holder, or which step and which guess at its operation."""

    @property
    def name(self) -> object:
        """What stays the same from one run to the next."""
        return self.form.build, self.place


def leads(seen: Observation) -> Iterator[Lead]:
    """First what mends every use of a stored value, then what mends the use that was seen."""
    if seen.rule == "parameter-lookup" and seen.site:
        for form in meetings.FOR_LOOKUPS:
            yield Lead(seen, seen.site.path, meetings.lookup_at, form)
    first, last = holders.forms_for(seen)
    yield from _for_holder(seen, first)
    for depth, step in enumerate(seen.steps if seen.rule in _MOVED and not seen.is_trained else ()):
        for guess in range(1 if step.position.end else _GUESSES):
            for form in meetings.FORMS:
                yield Lead(seen, step.position.path, meetings.meeting_at, form, (depth, guess))
    yield from _for_holder(seen, last)


def _for_holder(seen: Observation, forms: list[Form[object]]) -> Iterator[Lead]:
    for form in forms:
        for place, (path, _) in enumerate(seen.holder.classes if seen.holder else ()):
            yield Lead(seen, path, holders.attribute_of, form, (place,))
