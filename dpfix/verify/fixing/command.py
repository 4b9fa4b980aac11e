"""`--fix` and `--diff` of `verify` and `run`: which files may change, and how they are written."""

import linecache
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dpfix import config
from dpfix.engine import Engine, write_together
from dpfix.errors import UsageError
from dpfix.report import summary
from dpfix.report.diff import print_diffs
from dpfix.report.streams import Stream
from dpfix.settings import Settings
from dpfix.sources.discovery import Selection
from dpfix.sources.paths import common_folder, is_installed
from dpfix.sources.projects import project_of
from dpfix.verify import findings
from dpfix.verify.fixing import listing
from dpfix.verify.fixing.drafts import Draft
from dpfix.verify.fixing.isolation import Runs, Task
from dpfix.verify.fixing.search import Observe, Rounds
from dpfix.verify.options import Options
from dpfix.verify.records import Record


class Fixed(NamedTuple):
    records: Mapping[str, Record]
    """Of the rewritten sources."""
    has_changes: bool


class Scope(NamedTuple):
    """The files that fixes are looked for in."""

    selection: Selection
    settings: Settings


def scope_of(paths: Sequence[str]) -> Scope:
    configs = config.Configs({"unsafe-fixes": False})
    return Scope(configs.discover(paths), configs.at(common_folder(paths)).settings)


def fix(first: Mapping[str, Record], observe: Observe, options: Options, scope: Scope) -> Fixed:
    """Mend what some models' runs have shown."""
    selection, settings = scope
    targets = {each.path: each for each in selection.targets if not is_installed(each.path)}
    original = Draft(Engine(selection, settings, options.mode), targets)
    search = Rounds(first, observe, original)
    has_ended = search.run()
    draft, err = search.now.draft, Stream(sys.stderr)
    outcomes, records = list(draft.changed.values()), search.explained()
    # The lines are counted in the files as they will be on disk.
    lines = listing.lines(search, draft if options.mode == "apply" else original, has_ended, err)
    if options.mode == "diff":
        print_diffs([*draft.helpers, *outcomes], Stream(sys.stdout))
    elif fault := write_together([*draft.helpers, *outcomes]):
        raise UsageError(f"{fault}. No file was changed")
    for path in draft.changed:  # What is left is shown in the code that ran last.
        linecache.cache[path] = 0, None, draft.lines(path), path
    for line in lines:
        err.line(line)
    summary.print_notes(outcomes, draft.helpers, (), options.mode, err)
    return Fixed(records, bool(outcomes))


def fix_one(name: str, file: str | None, task: Task, options: Options) -> int:
    """For one model or program, which a file of the project names, or else a module's name."""
    for each in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(each) is not signal.SIG_IGN:  # As under `nohup`.
            signal.signal(each, signal.default_int_handler)
    err, own = Stream(sys.stderr), frozenset([os.path.realpath(file)] if file else [])
    root = project_of(os.path.dirname(min(own)) if own else os.getcwd())
    scope = scope_of([root])  # No run is wasted on a bad configuration.
    summary.print_unlisted(scope.selection.unlisted, err)

    def observe(sources: Mapping[str, bytes], names: object) -> dict[str, Record]:
        return {name: with_own(runs.again(sources))}

    def with_own(record: Record) -> Record:
        return record._replace(files=record.files | own)

    with findings.output(options.output_file, is_aside=options.mode == "diff") as out:
        try:
            runs = Runs(task)
            fixed = Fixed({name: runs.first}, has_changes=False)
            if runs.first.behaviours or runs.first.failures:
                fixed = fix({name: with_own(runs.first)}, observe, options, scope)
        except KeyboardInterrupt:
            err.line("\nInterrupted. Your files are as they were.")
            return 130
        record = fixed.records[name]
        findings.show(findings.outcome_of(record.failures, name), options.output_format, out)
    for line in listing.conclusion(record, fixed.has_changes, options.mode, err):
        err.line(line)
    if record.problem and not record.failures:
        return 2
    return int(bool(record.failures) or (fixed.has_changes and options.mode == "diff"))
