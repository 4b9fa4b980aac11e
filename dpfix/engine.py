"""The pipeline: files -> findings -> fixes -> checked text -> files."""

import ast
import copy
import os
import signal
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from dpfix import helper_modules
from dpfix.analysis.model.questions import Project
from dpfix.analysis.project.scopes import Module
from dpfix.analysis.project.texts import Texts
from dpfix.editing import catalogue, layout
from dpfix.errors import InternalError, SourceError
from dpfix.findings import Finding, Fix
from dpfix.observations import Observation
from dpfix.report import faults
from dpfix.report.outcomes import Change, Mode, Outcome, Site, locate
from dpfix.settings import Settings
from dpfix.sources import writing
from dpfix.sources.discovery import Selection, Target
from dpfix.sources.projects import callers_in
from dpfix.sources.reading import Document, consult, is_generated, parse_document, read_document
from dpfix.transforms import RULES, driver
from dpfix.transforms.observed.leads import Lead
from dpfix.transforms.suppression import UnknownRule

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
        self._on_disk: dict[str | None, Texts] = {}
        self._sources: Mapping[str, bytes] = {}

    def revised(self, sources: Mapping[str, bytes]) -> "Engine":
        """The same, as if some files had other contents."""
        engine = copy.copy(self)
        engine._sources, engine._projects = sources, {}
        return engine

    def observing(self, observations: Iterable[Observation]) -> "Engine":
        """The same, with findings that say what a run has seen of them."""
        engine = copy.copy(self)
        engine._settings = replace(self._settings, observations=tuple(observations))
        return engine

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
                found = locate(target.name, document, driver.find(*self._view(target, document)))
                outcome = Outcome(target, found, left=found, skipped=faults.skipped_cells(document))
                accepted = choose(document, found) if found else ()
                return self._rewrite(outcome, document, accepted) if accepted else outcome
        except UnknownRule as error:
            assert document
            return outcome.failed(error.at(*document.place(error.line)))
        except Exception as error:  # Whatever goes wrong in one file, the others are still done.
            return outcome.failed(faults.describe(error, document.place if document else None))

    def follow(self, target: Target, lead: Lead) -> Finding | str:
        """The finding that one way to mend an observation gives, or why it gives none."""
        try:
            return driver.follow(*self._view(target, read_document(target)), lead)
        except Exception as error:  # The other ways are still tried.
            return faults.describe(error)

    def is_ignored(self, target: Target, seen: Observation) -> bool:
        _, module, settings = self._view(target, read_document(target))
        return driver.is_ignored(module, settings, seen)

    def change(self, target: Target, fixed: Sequence[Finding]) -> Change:
        """The file with these findings fixed, and no others."""
        document = read_document(target)
        return self._change(target, document, _compiled(document.text, fixed), fixed)

    def _project(self, root: str | None) -> Project:
        if root not in self._projects:
            paths = partial(callers_in, root) if root else list[str]
            texts = Texts(root or "", paths, consult, is_lazy=self._settings.shortcuts)
            texts = self._on_disk.setdefault(root, texts)
            for path, data in self._sources.items():
                texts = texts.replacing(path, parse_document(Target(path, path), data).text)
            self._projects[root] = Project(texts)
        return self._projects[root]

    def _read_projects(self) -> None:
        """What workers would each have to do is done once, before they start."""
        for root in {target.root for target in self._targets}:
            _ = self._project(root).texts.words

    def _view(
        self, target: Target, document: Document, text: str = "", fixed: Iterable[Finding] = ()
    ) -> tuple[Project, Module, Settings]:
        """A file, or a new text for it, with the helpers in place that some fixes have imported."""
        project, text = self._project(target.root), text or document.text
        if not project.texts.is_listed(target.path, text):
            texts = project.texts.replacing(target.path, text, document.opaque)
            for path, names in helper_modules.imported_by(fixed).items():
                texts = texts.replacing(path, catalogue.module_with(names, consult(path)[0]))
            project = Project(texts)
        settings, seen = target.settings or self._settings, self._settings.observations
        settings = replace(settings, folder=target.folder, observations=seen)
        return project, project.texts.module(target.path), settings

    def _rewrite(self, outcome: Outcome, document: Document, accepted: Collection[Fix]) -> Outcome:
        target, findings = outcome.target, [site.finding for site in outcome.found]
        fixed = [finding for finding in findings if finding.fix in accepted]
        text = _compiled(document.text, fixed)
        if all(finding.fix in accepted for finding in findings if finding.fix):
            text = self._until_stable(target, document, text, fixed)
        change = self._change(target, document, text, fixed)
        left = tuple(site for site in outcome.found if site.finding.fix not in accepted)
        if left and self._mode == "apply":  # Their lines have moved.
            rewritten = parse_document(target, change.after)
            remaining = driver.find(*self._view(target, rewritten, fixed=fixed))
            left = locate(target.name, rewritten, remaining)
        return outcome._replace(left=left, change=change)

    def _change(
        self, target: Target, document: Document, text: str, fixed: Sequence[Finding]
    ) -> Change:
        if not target.is_notebook:
            text = layout.tidied(document.text, text, self._project(target.root).texts, target.path)
        data = document.render(text)
        return Change(document.data, data, document.encoding, tuple(fixed), is_generated(text))

    def _until_stable(
        self, target: Target, document: Document, text: str, fixed: list[Finding]
    ) -> str:
        """One fix can bring another into view, which is then made too, and added to `fixed`."""
        is_safe = not (target.settings or self._settings).unsafe_fixes
        reported = {name for name, rule in RULES.items() if is_safe and not rule.rewrites}
        reported |= {name for name, rule in RULES.items() if rule.is_about_the_script}
        for _ in range(_MOST_PASSES):
            project, module, settings = self._view(target, document, text, fixed)
            settings = replace(settings, disabled=settings.disabled | reported)
            more = [each for each in driver.find(project, module, settings) if each.fix]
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


def write_together(outcomes: Sequence[Outcome]) -> str:
    """Put all changes on disk, or else none and say why. Nothing interrupts the run from here."""
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.SIG_IGN)
    for done, outcome in enumerate(outcomes):
        if fault := outcome.fault or _write(outcome, ()).fault:
            for path, change in ((o.target.path, o.change) for o in outcomes[:done] if o.change):
                if change.before is None:
                    os.unlink(path)
                else:
                    writing.replace(path, change.after, change.before)
            return f"{outcome.target.name}: {fault}"
    return ""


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
