"""The pipeline: files -> findings -> fixes -> checked text -> files."""

import os
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from dpfix import core, faults
from dpfix.analysis.corpus import Corpus
from dpfix.errors import SourceError
from dpfix.findings import Finding, Fix
from dpfix.outcomes import Change, Mode, Outcome, Site, locate
from dpfix.settings import Settings
from dpfix.sources import writing
from dpfix.sources.discovery import Project, Target
from dpfix.sources.reading import Document, Reader, is_generated, parse_document

LARGE_RUN = 1_000_000
"""From this many bytes of scripts, a run uses a pool and parses only what a rule needs."""

Chooser = Callable[[Document, Sequence[Site]], Collection[Fix]]


def every_fix(document: Document, sites: Sequence[Site]) -> Collection[Fix]:
    return {site.finding.fix for site in sites if site.finding.fix}


class Engine:
    def __init__(self, project: Project, settings: Settings, mode: Mode) -> None:
        self._project = project
        self._settings = settings
        self._mode = mode
        self._reader = Reader()
        self._sizes = [_script_size(target) for target in project.targets]
        self._is_large = sum(self._sizes) >= LARGE_RUN

    @cached_property
    def _corpus(self) -> Corpus:
        return Corpus(map(Path, self._project.consulted), self._reader.text)

    def survey(self, jobs: int | None, *, rewrite: bool) -> Iterator[Outcome]:
        """Every target's outcome, in no particular order. Nothing is written."""
        targets = self._project.targets
        task = self.fix if rewrite else self.check
        if not self._is_large or len(targets) == 1 or jobs == 1:
            return map(task, targets)
        from dpfix import pool

        return pool.run(task, targets, self._sizes, jobs, self._load, _lost)

    def check(self, target: Target) -> Outcome:
        return self.fix(target, lambda document, sites: ())

    def fix(self, target: Target, choose: Chooser = every_fix) -> Outcome:
        """Find the hazards in one file and work out its new content."""
        outcome = Outcome(target)
        document = None
        try:
            # Python warns about the user's code as it parses, of invalid escapes for one.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                if target.is_notebook or target.data is not None:
                    document = self._reader.document(target)
                text = document.text if document else self._reader.text(target.path)
                if not (findings := self._find(target, text)):
                    return outcome
                document = document or self._reader.document(target)
                found = locate(target.name, document, findings)
                outcome = Outcome(target, found, left=found)
                accepted = choose(document, found)
                return self._rewrite(outcome, document, accepted) if accepted else outcome
        except Exception as error:  # Whatever goes wrong in one file, the others are still done.
            return outcome.failed(faults.describe(error, document.place if document else None))

    def _find(self, target: Target, text: str) -> list[Finding]:
        whole = target.named or target.is_notebook or not self._is_large
        path, will_rewrite = Path(target.path), self._mode != "check"
        return core.find(
            self._corpus, path, text, self._settings, parse_whole=whole, will_rewrite=will_rewrite
        )

    def _rewrite(self, outcome: Outcome, document: Document, accepted: Collection[Fix]) -> Outcome:
        target = outcome.target
        findings = [site.finding for site in outcome.found]
        text = core.rewrite(
            self._corpus, Path(target.path), document.text, findings, self._settings, accepted
        )
        data = document.render(text)
        left = tuple(site for site in outcome.found if site.finding.fix not in accepted)
        if left and self._mode == "apply":  # Their lines have moved.
            rewritten = parse_document(target, data)
            left = locate(target.name, rewritten, self._find(target, rewritten.text))
        fixed = tuple(finding for finding in findings if finding.fix in accepted)
        change = Change(document.data, data, document.encoding, fixed, is_generated(text))
        return Outcome(target, outcome.found, left, change)

    def _load(self) -> None:
        self._corpus.load()


def write(outcome: Outcome) -> Outcome:
    """Put the outcome's change on disk."""
    if outcome.change:
        try:
            writing.replace(outcome.target.path, outcome.change.before, outcome.change.after)
        except (OSError, SourceError) as error:
            return outcome.failed(f"not written: {faults.describe(error)}")
    return outcome


def _lost(target: Target, how: str) -> Outcome:
    return Outcome(target, fault=f"the worker process on this file {how}. Run dpfix again")


def _script_size(target: Target) -> int:
    try:
        return 0 if target.is_notebook else os.stat(target.path).st_size
    except OSError:
        return 0  # Reading it gives the fault.
