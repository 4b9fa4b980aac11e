"""The pipeline: files -> findings -> fixes -> checked text -> files."""

import ast
import os
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from dpfix import helper_modules
from dpfix.analysis.model.questions import Project
from dpfix.analysis.project.texts import Texts
from dpfix.editing import catalogue, layout
from dpfix.errors import InternalError, SourceError
from dpfix.findings import Finding, Fix
from dpfix.report import faults
from dpfix.report.outcomes import Change, Mode, Outcome, Site, locate
from dpfix.settings import Settings
from dpfix.sources import writing
from dpfix.sources.discovery import Selection, Target
from dpfix.sources.projects import callers_in
from dpfix.sources.reading import Document, consult, is_generated, parse_document, read_document
from dpfix.transforms import RULES, driver

LARGE_RUN = 300_000
"""From this many bytes of scripts, a run uses worker processes."""
_MOST_PASSES = 3

Chooser = Callable[[Document, Sequence[Site]], Collection[Fix]]


def every_fix(document: Document, sites: Sequence[Site]) -> Collection[Fix]:
    return {site.finding.fix for site in sites if site.finding.fix}


class Engine:
    def __init__(self, selection: Selection, settings: Settings, mode: Mode) -> None:
        self._targets, self._settings, self._mode = selection.targets, settings, mode
        self._projects: dict[str | None, Project] = {}

    def survey(self, jobs: int | None, *, rewrite: bool) -> Iterator[Outcome]:
        """Every target's outcome, in no particular order. Nothing is written."""
        task, sizes = self.fix if rewrite else self.check, list(map(_script_size, self._targets))
        if sum(sizes) < LARGE_RUN or len(sizes) == 1 or jobs == 1:
            return map(task, self._targets)
        from dpfix import workers

        return workers.run(task, self._targets, sizes, jobs, self._read_projects, _lost)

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
                document = read_document(target)
                found = locate(target.name, document, self._find(target, document.text, document))
                outcome = Outcome(target, found, left=found)
                accepted = choose(document, found) if found else ()
                return self._rewrite(outcome, document, accepted) if accepted else outcome
        except Exception as error:  # Whatever goes wrong in one file, the others are still done.
            return outcome.failed(faults.describe(error, document.place if document else None))

    def _project(self, root: str | None) -> Project:
        if root not in self._projects:
            paths = partial(callers_in, root) if root else list[str]
            texts = Texts(root or "", paths, consult, is_lazy=self._settings.shortcuts)
            self._projects[root] = Project(texts)
        return self._projects[root]

    def _read_projects(self) -> None:
        """What workers would each have to do is done once, before they start."""
        for root in {target.root for target in self._targets}:
            _ = self._project(root).texts.words

    def _find(
        self,
        target: Target,
        text: str,
        document: Document,
        fixed: Iterable[Finding] = (),
        settings: Settings | None = None,
    ) -> list[Finding]:
        """The findings in a text, with the helpers in place that some fixes have imported."""
        project = self._project(target.root)
        if not project.texts.is_listed(target.path, text):
            texts = project.texts.replacing(target.path, text, document.opaque)
            for path, names in helper_modules.imported_by(fixed).items():
                texts = texts.replacing(path, catalogue.module_with(names, consult(path)[0]))
            project = Project(texts)
        settings = replace(settings or self._settings, folder=target.folder)
        return driver.find(project, project.texts.module(target.path), settings)

    def _rewrite(self, outcome: Outcome, document: Document, accepted: Collection[Fix]) -> Outcome:
        target, findings = outcome.target, [site.finding for site in outcome.found]
        fixed = [finding for finding in findings if finding.fix in accepted]
        text = _compiled(document.text, fixed)
        if all(finding.fix in accepted for finding in findings if finding.fix):
            text = self._until_stable(target, document, text, fixed)
        if not target.is_notebook:
            text = layout.tidied(document.text, text, self._project(target.root).texts, target.path)
        data = document.render(text)
        left = tuple(site for site in outcome.found if site.finding.fix not in accepted)
        if left and self._mode == "apply":  # Their lines have moved.
            rewritten = parse_document(target, data)
            remaining = self._find(target, rewritten.text, rewritten, fixed)
            left = locate(target.name, rewritten, remaining)
        change = Change(document.data, data, document.encoding, tuple(fixed), is_generated(text))
        return Outcome(target, outcome.found, left, change)

    def _until_stable(
        self, target: Target, document: Document, text: str, fixed: list[Finding]
    ) -> str:
        """One fix can bring another into view, which is then made too, and added to `fixed`."""
        reported = {name for name, rule in RULES.items() if not rule.rewrites}
        settings = replace(self._settings, disabled=self._settings.disabled | reported)
        for _ in range(_MOST_PASSES):
            more = [
                each for each in self._find(target, text, document, fixed, settings) if each.fix
            ]
            if not more:
                return text
            text = _compiled(text, more)
            fixed += more
        raise InternalError("the rewritten code would change again on a second run")


def _compiled(text: str, findings: Iterable[Finding]) -> str:
    """The text with some findings fixed. It compiles if the original did."""
    from dpfix.editing import render  # libcst is slow to import.

    try:
        rewritten = render.apply(text, filter(None, (finding.fix for finding in findings)))
        ast.parse(rewritten)
    except (SyntaxError, ValueError) as error:
        raise InternalError(f"the rewritten code would not compile: {error}") from error
    # A notebook may await, or import from __future__, in any cell.
    if not _compiles(rewritten) and _compiles(text):
        raise InternalError("the rewritten code would not compile")
    return rewritten


def _compiles(text: str) -> bool:
    try:
        compile(text, "<rewritten>", "exec", dont_inherit=True)
    except SyntaxError:
        return False
    return True


def write_all(
    outcomes: list[Outcome], helpers: list[Outcome]
) -> tuple[list[Outcome], list[Outcome]]:
    """Put the changes on disk. The helpers go first, and no file may import one that is missing."""
    helpers = [_write(each, ()) for each in helpers]
    missing = [each.target for each in helpers if each.fault]
    return [_write(each, missing) for each in outcomes], helpers


def _write(outcome: Outcome, missing: Sequence[Target]) -> Outcome:
    if outcome.change:
        needed = helper_modules.imported_by(outcome.change.fixed)
        for target in (each for each in missing if each.path in needed):
            return outcome.failed(f"not written: its fixes need {target.name}")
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
