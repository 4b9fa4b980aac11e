"""What two runs say of the fixes between them: whether they did harm, and whether they helped."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from dpfix.observations import Held, Observation
from dpfix.verify.fixing.drafts import Candidate, Draft
from dpfix.verify.records import Record
from dpfix.verify.results import OTHER

_OF_STATE = ("lost-state", "shared-state")


class Tried(NamedTuple):
    draft: Draft
    records: Mapping[str, Record]

    @property
    def observations(self) -> list[Observation]:
        return observations_of(self.records.values())

    def identity(self, seen: Observation) -> tuple[object, object]:
        """Whose value failed, and where. It stays the same from one draft to the next."""
        whose = (seen.holder.classes[:1], seen.holder.name) if seen.holder else seen.variable
        return whose, self.draft.anchor(seen.steps[0].position) if seen.steps else seen.rule

    def count(self, identity: tuple[object, object]) -> int:
        """A fix that only hides whose value it is has mended nothing, so that counts too."""
        alike = (identity, ("", identity[1]))
        found = ((self.identity(seen), seen.positions[-1:]) for seen in self.observations)
        return len({(own, *places) for own, places in found if own in alike})


def observations_of(records: Iterable[Record]) -> list[Observation]:
    failures = (failure for record in records for failure in record.failures)
    return list(dict.fromkeys(seen for failure in failures for seen in failure.seen))


def has_helped(candidate: Candidate, before: Tried, after: Tried) -> bool:
    identities = set(map(before.identity, candidate.seen))
    return any(after.count(each) < before.count(each) for each in identities)


def harm_to_replicas(before: Record, after: Record, chosen: Sequence[Candidate]) -> str:
    """A hazard may well come into view behind a fix, but not one that the fix has made."""
    if before.passed and after.failures:
        return f"the model no longer replicates: {after.failures[0].message}"
    if before.passed and after.excuse and not before.excuse:
        return f"the model no longer passes: {after.excuse}"
    old = observations_of([before])
    names = {seen.holder.name for each in chosen if each.leads for seen in each.seen if seen.holder}
    for failure in after.failures:
        path = (failure.attribute or "").replace("[", ".").split(".")
        is_new = failure.attribute not in (each.attribute for each in before.failures)
        if failure.rule in _OF_STATE and is_new and not names.isdisjoint(path):
            return failure.message
    for seen in observations_of([after]):
        # A lookup that used to reach the original now runs on a replica, and is mended next.
        is_error = seen.is_error and seen.rule != "parameter-lookup"
        if is_error and not any(each.is_error for each in old):
            return seen.message
        if _is_unexplained(seen) and chosen[0].leads and not any(map(_is_unexplained, old)):
            return f"the replicas would give a wrong result: {seen.message}"
    return ""


def _is_unexplained(seen: Observation) -> bool:
    return seen.is_silent and seen.rule == OTHER


def new_mismatch(name: str, before: Tried, after: Tried, chosen: Sequence[Candidate]) -> str:
    """A run goes on past each mismatch. So unless an error hid it, a new one comes of a move."""
    old, new = (observations_of([each.records[name]]) for each in (before, after))
    seen = (each for candidate in chosen if candidate.leads for each in candidate.seen)
    is_move = all(
        not each.holder or each.holder.value in (Held.TENSOR, Held.DEVICE) for each in seen
    )
    if not (chosen[0].leads and is_move) or not all(o.steps for o in old):
        return ""
    places = {before.identity(each)[1] for each in old}
    return next((o.message for o in new if o.steps and after.identity(o)[1] not in places), "")
