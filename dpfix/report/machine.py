"""Findings for programs: JSON, GitHub Actions annotations and SARIF 2.1.0."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from dpfix import __version__
from dpfix.findings import Finding
from dpfix.report.error_table import RUN_ONLY
from dpfix.report.outcomes import Outcome, Site
from dpfix.report.rules import manual
from dpfix.report.streams import printable
from dpfix.sources import jsonspans
from dpfix.transforms import RULES

_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def as_json(sites: Sequence[Site]) -> str:
    return json.dumps([_record(site) for site in sites], indent=2)


def github(site: Site) -> str:
    finding = site.finding
    properties: dict[str, object] = {"title": f"dpfix ({finding.rule})", "file": site.path}
    if site.cell is None:
        properties |= {"line": site.line, "endLine": site.end_line}
        if site.line == site.end_line:  # GitHub takes columns only within one line.
            properties |= {"col": finding.column, "endColumn": finding.end_column}
    listed = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::error {listed}::{_escaped(_whole_message(site))}"


def sarif(outcomes: Sequence[Outcome]) -> str:
    failed = [outcome for outcome in outcomes if outcome.fault]
    results = [
        {"ruleId": site.finding.rule, "properties": _fixability(site.finding)}
        | _sarif_error(_whole_message(site), site.path, region)
        for outcome in outcomes
        for site, region in zip(outcome.left, _regions(outcome), strict=True)
    ]
    rules = [_sarif_rule(name) for name in (*RULES, *RUN_ONLY)]
    invocation = {
        "executionSuccessful": not failed,
        "toolExecutionNotifications": [_sarif_error(o.fault, o.target.name) for o in failed],
    }
    run = {
        "tool": {"driver": {"name": "dpfix", "version": __version__, "rules": rules}},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _record(site: Site) -> dict[str, object]:
    finding, fix = site.finding, site.finding.fix
    return {
        "rule": finding.rule,
        "path": site.path,
        "cell": site.cell,
        "line": site.line,
        "column": finding.column,
        "end_line": site.end_line,
        "end_column": finding.end_column,
        "message": finding.message,
        **_fixability(finding),
        "fix": fix.summary if fix else None,
        "adds_keys": fix.adds_keys if fix else [],
        "reason": finding.reason or None,
        "advice": finding.advice or None,
    }


def _fixability(finding: Finding) -> dict[str, object]:
    fix = finding.fix or finding.unsafe_fix
    safety = fix and ("unsafe" if fix.changes else "safe")
    return {"fixable": finding.fixable, "safety": safety, "changes": (fix and fix.changes) or None}


def _whole_message(site: Site) -> str:
    """For formats with one text field, and no way to point into a notebook's cell."""
    finding = site.finding
    parts = {
        f"Cell {site.cell}, line {site.line}: " if site.cell else "": finding.message,
        "Fixable: ": finding.fix.summary if finding.fix else "",
        "Unsafe: ": finding.fix.changes if finding.fix else "",
        "Not fixed: ": finding.reason,
        "By hand: ": finding.advice,
    }
    return "\n".join(label + text for label, text in parts.items() if text)


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _sarif_rule(name: str) -> dict[str, object]:
    summary, explanation = manual(name)
    if name in RUN_ONLY:
        summary, explanation = f"{RUN_ONLY[name][0].what}.", f"{summary}\n\n{explanation}"
    full = " ".join([summary, *explanation.partition("\n\n")[0].split()])
    return {
        "id": name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": full},
        "help": {"text": explanation, "markdown": explanation},
    }


def _regions(outcome: Outcome) -> Iterator[Sequence[int]]:
    """SARIF counts in the file, so a notebook's region is the JSON string that holds the line."""
    stored, cells = "", []
    if any(site.cell for site in outcome.left):
        with suppress(OSError, ValueError, LookupError):
            data = outcome.target.data or Path(outcome.target.path).read_bytes()
            stored = data.decode("utf-8-sig")
            listed = jsonspans.member(stored, stored.index("{"), "cells")
            cells = list(jsonspans.items(stored, listed.start))
    for site in outcome.left:
        if site.cell is None:
            yield site.line, site.finding.column, site.end_line, site.finding.end_column
            continue
        start = end = 0  # If the file has changed since it was read.
        with suppress(ValueError, LookupError):
            source = jsonspans.member(stored, cells[site.cell - 1].start, "source")
            is_list = stored[source.start] == "["
            lines_left = site.line
            for start, end in jsonspans.items(stored, source.start) if is_list else [source]:
                lines_left -= json.loads(stored[start:end]).count("\n")
                if lines_left <= 0:
                    break
        line, before = stored.count("\n", 0, start) + 1, stored.rfind("\n", 0, start)
        yield line, start - before, line, end - before


def _sarif_error(message: str, path: str, region: Sequence[int] = ()) -> dict[str, object]:
    uri = Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
    location: dict[str, object] = {"artifactLocation": {"uri": uri}}
    if region:
        keys = ("startLine", "startColumn", "endLine", "endColumn")
        location["region"] = dict(zip(keys, region, strict=True))
    return {
        "level": "error",
        "message": {"text": message},
        "locations": [{"physicalLocation": location}],
    }
