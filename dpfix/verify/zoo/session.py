"""Surveying the models that were found, fixing them if asked, and reporting."""

import os
import sys
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from dpfix.errors import UsageError
from dpfix.report.progress import tracked
from dpfix.report.streams import Stream
from dpfix.verify.options import Options
from dpfix.verify.records import Record
from dpfix.verify.zoo import pool, recipes, table
from dpfix.verify.zoo.finding import Found
from dpfix.verify.zoo.survey import Survey
from dpfix.verify.zoo.verdicts import Verdict


def run(found: Found, configured: recipes.Table, paths: Sequence[str], options: Options) -> int:
    out, err = Stream(sys.stdout), Stream(sys.stderr)
    survey = Survey(found, [from_file(options), configured], options)
    before, has_changes, is_interrupted = None, False, False
    steps = survey.run()
    try:
        tracked(steps, len(found.models), err, "Verifying")
        verdicts = survey.verdicts()
        if options.mode != "check":
            before, (verdicts, has_changes) = verdicts, _fix(survey, verdicts, paths, options)
    except KeyboardInterrupt:
        verdicts, is_interrupted = survey.verdicts(), True
    finally:
        steps.close()
    listing = err if options.mode == "diff" else out
    if verdicts or options.output_format != "full":
        table.show(verdicts, before, options.output_format, listing)
    counts = table.summary(verdicts) + (f" (before: {table.summary(before)})" if before else "")
    (listing if options.output_format == "full" else err).line(f"{counts}, on two simulated GPUs.")
    if is_interrupted:
        raise KeyboardInterrupt
    statuses = {verdict.status for verdict in verdicts.values()}
    if "failed" in statuses or (has_changes and options.mode == "diff"):
        return 1
    if "passed" in statuses or has_changes:
        return 0
    advice = "no model could be run. Supply arguments and inputs in [tool.dpfix] or with --recipes"
    err.error(advice if verdicts else "found no nn.Module, and no function that returns one")
    return 2


def from_file(options: Options) -> recipes.Table:
    if not (path := options.recipes):
        return {}
    with pool.started(options, {}) as workers:
        workers.waiting.append(pool.Job("", path, partial(recipes.read_file, path)))
        ((_, result),) = workers.results()
    if isinstance(result, pool.Problem):
        raise UsageError(f"{os.path.relpath(path)}: {result.reason}")
    return dict(result)


def _fix(
    survey: Survey, before: table.Verdicts, paths: Sequence[str], options: Options
) -> tuple[dict[str, Verdict], bool]:
    from dpfix.verify.fixing.command import fix, scope_of

    # The fixer gives back records, which do not tell a model that passed from one that is skipped.
    seen = list(before.items())

    def observe(sources: Mapping[str, bytes], names: Collection[str]) -> dict[str, Record]:
        verdicts = survey.rerun(sources, names)
        seen.extend(verdicts.items())
        return {name: verdict.record for name, verdict in verdicts.items()}

    first = {name: each.record for name, each in before.items() if each.status != "skipped"}
    result = fix(first, observe, options, scope_of(paths))
    after = dict(before)
    for name, record in result.records.items():
        same = (each for model, each in reversed(seen) if model == name and each.record == record)
        after[name] = next(same, after[name])._replace(record=record)
    return after, result.has_changes
