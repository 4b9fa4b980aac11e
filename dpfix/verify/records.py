"""What one run of a model or a program leaves behind, as plain data that needs no torch."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from dpfix.verify.results import Failure


class Print(NamedTuple):
    """Enough of a tensor or a scalar to tell whether another run gave the same."""

    kind: str
    """Its type and shape, or a scalar's value."""
    sums: tuple[float, ...] = ()
    """Of its elements, with fixed random weights."""
    tolerance: float = 0.0

    def matches(self, other: "Print") -> bool:
        pairs = zip(self.sums, other.sums, strict=False)
        is_close = all(math.isclose(*pair, rel_tol=0, abs_tol=self.tolerance) for pair in pairs)
        return self.kind == other.kind and is_close


Prints = dict[str, Print]


class Behaviour(NamedTuple):
    """What a model does with one call on one device."""

    keys: tuple[str, ...]
    """Of its checkpoint."""
    weights: Prints
    given: Prints
    """The inputs and the buffers."""
    results: Prints
    """The outputs and the gradients, in train mode and in eval mode."""
    is_trained: bool
    """Whether an optimiser had taken a step by then."""


class Record(NamedTuple):
    failures: tuple[Failure, ...] = ()
    notes: tuple[str, ...] = ()
    problem: str = ""
    """What went wrong that is no finding."""
    files: frozenset[str] = frozenset()
    """Those whose code ran in a model."""
    behaviours: Mapping[int, Behaviour] = {}
    """By the number of the call."""
    calls: int | None = None
    """After how many calls a program had shown every hazard. None if it has to run to its end."""
    typed: bytes = b""
    """What a program has read from stdin."""
    excuse: str = ""
    """Why a failure was put down to guessed inputs, and left out."""

    @property
    def passed(self) -> bool:
        return not (self.failures or self.problem)


def change(before: Record, after: Record, *, may_add_keys: bool, has_values: bool = True) -> str:
    """How a second run differs from the first on one device, if it does."""
    if after.problem and after.problem != before.problem:
        return after.problem
    for place, (call, old) in enumerate(before.behaviours.items()):
        if new := after.behaviours.get(call):
            if how := _key_change(old, new, may_add_keys):
                return how
            if has_values and (how := _value_change(old, new, is_first=not place)):
                return how
        elif not place:
            return "the model is no longer called"
    return ""


def _key_change(old: Behaviour, new: Behaviour, may_add_keys: bool) -> str:
    known = set(old.keys)
    if lost := known.difference(new.keys):
        return f"the checkpoint loses `{min(lost)}`"
    if (added := set(new.keys) - known) and not may_add_keys:
        return f"the checkpoint gains `{min(added)}`"
    is_in_order = old.keys == tuple(key for key in new.keys if key in known)
    return "" if is_in_order else "the checkpoint's keys change their order"


def _value_change(old: Behaviour, new: Behaviour, *, is_first: bool) -> str:
    """Later calls start from what failing replicas left, so count only if they start alike."""
    weights, given = _differing(old.weights, new.weights), _differing(old.given, new.given)
    if weights and not old.is_trained:
        return f"{weights} changes"
    if weights or given:
        return f"{weights or given} changes" if is_first else ""
    return f"{name} changes" if (name := _differing(old.results, new.results)) else ""


def _differing(old: Prints, new: Prints) -> str:
    """A weight that has been registered goes by another name."""
    renamed = [each for name, each in new.items() if name not in old]
    for name, each in old.items():
        if not any(map(each.matches, [new[name]] if name in new else renamed)):
            return name
    return ""
