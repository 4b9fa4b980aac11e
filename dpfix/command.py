"""One run of `check` or `apply`, from the options to the exit status."""

import gc
import signal
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dpfix import config, helper_modules
from dpfix.engine import Engine, write_all
from dpfix.errors import UsageError
from dpfix.report import faults, formats, summary
from dpfix.report.outcomes import Mode, Outcome
from dpfix.report.progress import tracked
from dpfix.report.streams import Stream
from dpfix.sources import writing
from dpfix.sources.discovery import Selection, in_memory
from dpfix.sources.paths import common_folder


class Request(NamedTuple):
    mode: Mode
    paths: Sequence[str]
    output_format: str
    statistics: bool
    stdin_filename: str | None
    interactive: bool = False

    @property
    def reads_stdin(self) -> bool:
        return "-" in self.paths

    @property
    def folder(self) -> str:
        """Whose configuration gives `jobs`, and what statistics divide."""
        return common_folder([self.stdin_filename] if self.stdin_filename else self.paths)


def run(request: Request, options: Mapping[str, object]) -> int:
    _validate(request)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    out, err = Stream(sys.stdout), Stream(sys.stderr)
    configs = config.Configs(options)
    common = configs.at(request.folder)
    outcomes: list[Outcome] = []
    helpers: list[Outcome] = []
    writes = request.mode == "apply" and not request.reads_stdin
    try:
        if request.reads_stdin:
            selection = configs.applied(in_memory(_read_stdin(), request.stdin_filename))
        else:
            selection = configs.discover(request.paths)
        summary.print_unlisted(selection.unlisted, err)
        engine = Engine(selection, common.settings, request.mode)
        outcomes = _process(request, selection, engine, common.jobs, err)
        helpers = helper_modules.outcomes_for(outcomes)
        if writes:
            outcomes, helpers = write_all(outcomes, helpers)
        _report(request, selection, outcomes, helpers, out, err)
    except KeyboardInterrupt:
        for each in (signal.SIGINT, signal.SIGTERM):  # No later run could give these warnings.
            signal.signal(each, signal.SIG_IGN)
        err.line()
        if writes:
            summary.print_written(_written(outcomes), _written(helpers), err)
        err.line("Interrupted. Each file is as it was or fully rewritten; run again to finish.")
        return 130
    _never_free(engine)
    if any(outcome.fault for outcome in outcomes):
        return 2
    return int(any(o.left or (o.change and request.mode == "diff") for o in outcomes))


def _written(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """The disk is asked, since an interrupt may come between a rename and any record of it."""
    return [o for o in outcomes if o.change and writing.is_written(o.target.path, o.change.after)]


def _read_stdin() -> bytes:
    if sys.__stdin__ is None:
        raise UsageError("cannot read stdin: it is closed")
    try:
        return sys.stdin.buffer.read()
    except OSError as error:
        raise UsageError(f"cannot read stdin: {faults.describe(error)}") from error


def _validate(request: Request) -> None:
    if "" in request.paths:
        raise UsageError("a path is empty. Give . for the working directory")
    if request.reads_stdin and len(request.paths) > 1:
        raise UsageError("- reads stdin and cannot be combined with other paths")
    if request.reads_stdin and request.interactive:
        raise UsageError("--interactive reads answers from stdin, so the source cannot be there")
    if request.stdin_filename and not request.reads_stdin:
        raise UsageError("--stdin-filename needs - as the path")


def _process(
    request: Request, selection: Selection, engine: Engine, jobs: int | None, err: Stream
) -> list[Outcome]:
    survey = engine.survey(jobs, rewrite=request.mode != "check" and not request.interactive)
    outcomes = [Outcome(target, fault=faults.describe(why)) for target, why in selection.unreadable]
    outcomes += tracked(survey, len(selection.targets), err)
    outcomes.sort(key=lambda outcome: outcome.target.name)
    if request.interactive:
        from dpfix.report.review import Review

        review = Review(outcomes, err)
        outcomes = [engine.fix(o.target, review.choose) if review.wants(o) else o for o in outcomes]
    return outcomes


def _report(
    request: Request,
    selection: Selection,
    outcomes: list[Outcome],
    helpers: list[Outcome],
    out: Stream,
    err: Stream,
) -> None:
    listing = out
    if request.mode == "diff":
        from dpfix.report.diff import print_diffs

        print_diffs([*helpers, *outcomes], out)
        listing = err
    elif request.mode == "apply" and request.reads_stdin:
        (outcome,) = outcomes
        out.raw(outcome.change.after if outcome.change else outcome.target.data or b"")
        listing = err
    formats.print_findings(outcomes, request.output_format, listing)
    if request.statistics:
        from dpfix.report.statistics import print_statistics

        is_for_people = request.output_format in ("full", "concise")
        print_statistics(outcomes, request.folder, listing if is_for_people else err)
    summary.print_summary(outcomes, helpers, selection.skipped_links, request.mode, err)


def _never_free(engine: Engine) -> None:
    """Freeing the syntax trees of a large run takes time, and the process is about to end."""
    cycle: list[object] = [engine]
    cycle.append(cycle)
    gc.freeze()
