"""Finds the fixes that reruns prove, in rounds: first from the source, then from what is seen."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from dpfix.errors import InternalError
from dpfix.findings import Finding
from dpfix.observations import Observation
from dpfix.sources.discovery import Target
from dpfix.transforms.observed.leads import Lead, leads
from dpfix.verify import records
from dpfix.verify.fixing.drafts import Candidate, Draft, candidates
from dpfix.verify.fixing.evidence import Tried, harm_to_replicas, has_helped, new_mismatch
from dpfix.verify.records import Record

Observe = Callable[[Mapping[str, bytes], Collection[str]], Mapping[str, Record]]
"""Runs some models again, on sources that are given by their paths."""
MOST_ROUNDS = 12
UNREPEATABLE = "the original does not repeat itself, so outputs could not be compared"


class Verdict(NamedTuple):
    candidate: Candidate
    draft: Draft
    """The one in which it was found."""
    is_proved: bool = False
    harm: str = ""
    """Why it was dropped, if it was."""
    dead_ends: frozenset[object] = frozenset()
    """What a dropped fix from the run was meant to mend."""


class Rounds:
    def __init__(self, first: Mapping[str, Record], observe: Observe, draft: Draft) -> None:
        self._first, self._observe = first, observe
        self.now = Tried(draft, first)
        self.verdicts: list[Verdict] = []
        self.faults: dict[str, str] = {}
        """Why a file could not be examined, by its name."""
        self.repeats: dict[str, bool] = {}
        """Whether a model gives the same twice. It is asked once a fix seems to change it."""
        self._examined: dict[tuple[str, bytes | None], set[str]] = {}
        self._tried: set[object] = set()
        self._reasons: dict[object, str] = {}
        self._runs: dict[object, Record] = {}

    def run(self) -> bool:
        """Return whether it came to an end within its bound."""
        for _ in range(MOST_ROUNDS):
            if not (found := candidates(self._from_source()) or candidates(self._from_run())):
                return True
            self._settle(found)
        return not self.now.observations

    def explained(self) -> dict[str, Record]:
        """The last records, in which each failure says why it was left."""

        def reason(seen: Sequence[Observation]) -> str:
            given = (self._reasons.get(self.now.identity(each)) for each in seen)
            return next(filter(None, given), "")

        return {
            name: record._replace(
                failures=tuple(replace(each, reason=reason(each.seen)) for each in record.failures)
            )
            for name, record in self.now.records.items()
        }

    def _from_source(self) -> Iterator[tuple[Target, Finding, None]]:
        """What `apply` would do in the files whose code ran."""
        draft, observations = self.now.draft, self.now.observations
        engine = draft.engine.observing(observations)
        ran = {path for record in self.now.records.values() for path in record.files}
        for path in sorted(ran & draft.targets.keys()):
            # A run may show that a model is wrapped, where the source does not.
            seen = {each.message for each in observations if path in each.paths}
            known = self._examined.setdefault((path, draft.sources.get(path)), set())
            if known >= {"", *seen}:
                continue
            known.update(["", *seen])
            outcome = engine.check(draft.target(path))
            if outcome.fault:
                self.faults[outcome.target.name] = outcome.fault
            for finding in (site.finding for site in outcome.found):
                if finding.fix and _name(path, finding) not in self._tried:
                    yield outcome.target, finding, None
                for each in () if finding.fix else finding.seen:
                    self._reasons[self.now.identity(each)] = finding.reason

    def _from_run(self) -> Iterator[tuple[Target, Finding, Lead]]:
        """For each observation, the next way to mend it that has not been tried."""
        draft, observations = self.now.draft, self.now.observations
        engine = draft.engine.observing(observations)
        for seen in observations:
            identity, reason = self.now.identity(seen), ""
            paths = [path for path in seen.paths if draft.may_edit(path)]
            if any(engine.is_ignored(draft.target(path), seen) for path in paths):
                self._reasons[identity] = "it is marked `dpfix: ignore`, or its rule is off"
                continue
            for lead in (each for each in leads(seen) if each.path in paths):
                if (identity, lead.name) in self._tried:
                    continue
                finding = engine.follow(draft.target(lead.path), lead)
                if not isinstance(finding, str) and finding.fix:
                    yield draft.target(lead.path), finding, lead
                    break
                reason = (finding if isinstance(finding, str) else finding.reason) or reason
            if seen.positions and seen.positions[-1].path not in paths:
                reason = "it is in a file that dpfix may not edit"
            if reason:
                self._reasons.setdefault(identity, reason)

    def _settle(self, found: list[Candidate]) -> None:
        """Keep those that do no harm and, if they come from the run, that help."""
        self._runs.clear()
        while found:
            after, harms = self._try(found, self._first)
            if harms:
                found = self._sift([], found, harms)
                continue
            helping = [each for each in found if has_helped(each, self.now, after)]
            if idle := [each for each in found if each.leads and each not in helping]:
                for each in idle:
                    self._give_up(each, "a fix was tried, and did not mend it")
                found = helping
                continue
            mended = {self.now.identity(seen) for each in helping for seen in each.seen}
            # A way that failed is no news once another has worked.
            self.verdicts = [
                v for v in self.verdicts if not (v.dead_ends and v.dead_ends <= mended)
            ]
            self.verdicts += [Verdict(each, self.now.draft, each in helping) for each in found]
            self.now = after
            return

    def _sift(
        self, kept: list[Candidate], doubtful: list[Candidate], names: Collection[str]
    ) -> list[Candidate]:
        """Halve a set of fixes until those are found that harm some models."""
        if not (harms := self._try([*kept, *doubtful], names)[1]):
            return [*kept, *doubtful]
        if len(doubtful) == 1:
            harm = next(iter(harms.values()))
            aims = frozenset(self.now.identity(lead.observation) for lead in doubtful[0].leads)
            self.verdicts.append(Verdict(doubtful[0], self.now.draft, False, harm, aims))
            self._give_up(doubtful[0], f"its fix was dropped: {harm}")
            return kept
        middle = len(doubtful) // 2
        return self._sift(self._sift(kept, doubtful[:middle], names), doubtful[middle:], names)

    def _give_up(self, candidate: Candidate, reason: str) -> None:
        self._tried.update(_name(candidate.target.path, each) for each in candidate.findings)
        self._tried.update((self.now.identity(e.observation), e.name) for e in candidate.leads)
        self._reasons |= dict.fromkeys(map(self.now.identity, candidate.seen), reason)

    def _try(self, chosen: list[Candidate], names: Collection[str]) -> tuple[Tried, dict[str, str]]:
        """Rerun those of some models that run the changed files. Also give the harm to each."""
        paths = {each.target.path for each in chosen}
        names = [name for name in names if not paths.isdisjoint(self.now.records[name].files)]
        try:
            draft = self.now.draft.with_fixes(chosen)
        except InternalError as error:
            return self.now, dict.fromkeys(self._first, str(error))
        key = frozenset(map(id, chosen))
        if missing := [name for name in names if (key, name) not in self._runs]:
            rerun = self._observe(draft.sources, missing)
            self._runs |= {(key, name): record for name, record in rerun.items()}
        after = Tried(draft, {**self.now.records, **{n: self._runs[key, n] for n in names}})
        harms = {name: self._harm(name, after, chosen) for name in names}
        return after, {name: harm for name, harm in harms.items() if harm}

    def _harm(self, name: str, after: Tried, chosen: list[Candidate]) -> str:
        first, record = self._first[name], after.records[name]
        made = [
            f for each in after.draft.changed.values() if each.change for f in each.change.fixed
        ]
        may_add_keys = any(finding.fix and finding.fix.adds_keys for finding in made)
        if harm := records.change(first, record, may_add_keys=may_add_keys, has_values=False):
            return harm
        if harm := records.change(first, record, may_add_keys=True):
            if name not in self.repeats:
                again = self._observe({}, [name])[name]
                self.repeats[name] = not records.change(first, again, may_add_keys=False)
            if self.repeats[name]:
                return f"on one device, {harm}"
            own = (f for each in chosen if each.target.path in record.files for f in each.findings)
            if not all(finding.fix and finding.fix.is_inert for finding in own):
                return UNREPEATABLE
        harm = harm_to_replicas(self.now.records[name], record, chosen)
        return harm or new_mismatch(name, self.now, after, chosen)


def _name(path: str, finding: Finding) -> object:
    """What a finding from the source goes by, wherever other fixes move it."""
    return path, finding.rule, finding.message, finding.fix and finding.fix.summary
