"""The verdicts of a folder's models, for people and for programs."""

import json
from collections import Counter
from collections.abc import Mapping

from dpfix.report import formats, machine
from dpfix.report.outcomes import Outcome
from dpfix.report.streams import Stream
from dpfix.verify import findings
from dpfix.verify.results import Failure, listed
from dpfix.verify.zoo.verdicts import Verdict

Verdicts = Mapping[str, Verdict]
_COLOURS = {"passed": "green", "failed": "red", "skipped": "yellow"}
_WIDEST_NAME = 60


def show(now: Verdicts, before: Verdicts | None, output_format: str, stream: Stream) -> None:
    """`before` is given after a fix."""
    if output_format == "json":
        objects = [
            _object(name, verdict) | ({"status_before": before[name].status} if before else {})
            for name, verdict in now.items()
        ]
        stream.line(json.dumps(objects, indent=2))
    elif output_format == "full":
        _print_rows(now, before, stream)
        _print_causes(now, stream)
    else:
        outcomes = [_outcome(names[0], failure) for failure, names in _causes(now)]
        formats.print_findings(outcomes, output_format, stream)


def summary(verdicts: Verdicts) -> str:
    counts = Counter[str](verdict.status for verdict in verdicts.values())
    return ", ".join(f"{counts[status]} {status}" for status in _COLOURS)


def _outcome(name: str, *failures: Failure) -> Outcome:
    return findings.outcome_of(failures, name.partition(".py:")[0] + ".py")


def _object(name: str, verdict: Verdict) -> dict[str, object]:
    return {
        "model": name,
        "status": verdict.status,
        "reason": verdict.reason or None,
        "findings": json.loads(machine.as_json(_outcome(name, *verdict.record.failures).left)),
    }


def _print_rows(now: Verdicts, before: Verdicts | None, stream: Stream) -> None:
    width = min(max(map(len, now), default=0), _WIDEST_NAME)
    titles = ["before", "after"] if before else ["status"]
    stream.line(stream.style("".join(f"{title:9}" for title in titles) + "model", "bold"))
    for name in sorted(
        now, key=lambda name: ("skipped", "passed", "failed").index(now[name].status)
    ):
        status, reason, record = now[name]
        states = [before[name].status, status] if before else [status]
        cells = "".join(stream.style(f"{each:9}", _COLOURS[each]) for each in states)
        rules = dict.fromkeys(site.finding.rule for site in _outcome(name, *record.failures).left)
        stream.line(cells + stream.style(f"{name:{width}}  {', '.join(rules) or reason}".rstrip()))
    stream.line()


def _causes(verdicts: Verdicts) -> list[tuple[Failure, list[str]]]:
    """A failure for each line and rule, with the models that it stops, the most first."""
    found: dict[object, tuple[Failure, dict[str, None]]] = {}
    for name, verdict in verdicts.items():
        for failure in verdict.record.failures:
            found.setdefault((failure.site or name, failure.rule), (failure, {}))[1][name] = None
    causes = [(failure, list(names)) for failure, names in found.values()]
    return sorted(causes, key=lambda cause: -len(cause[1]))


def _print_causes(verdicts: Verdicts, stream: Stream) -> None:
    for failure, names in _causes(verdicts):
        heading, *lines = failure.lines()
        lines += [f"    to do: {failure.advice}"] if failure.advice else []
        stream.line(stream.style(heading, "bold"))
        for line in (*lines, f"    stops {listed(names, 5)}", ""):
            stream.line(stream.style(line))
