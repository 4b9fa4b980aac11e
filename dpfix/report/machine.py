"""Findings for programs: JSON, GitHub Actions annotations and SARIF 2.1.0."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from dpfix import __version__
from dpfix.findings import Finding
from dpfix.report.outcomes import Outcome, Site
from dpfix.report.streams import printable
from dpfix.transforms import RULES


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


def sarif(sites: Sequence[Site], failed: Sequence[Outcome]) -> str:
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "help": {"text": rule.explanation, "markdown": rule.explanation},
        }
        for rule in RULES.values()
    ]
    results = [
        {"ruleId": site.finding.rule, "properties": _fixability(site.finding)}
        | _sarif_error(_whole_message(site), site.path, site)
        for site in sites
    ]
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
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2)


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


def _sarif_error(message: str, path: str, site: Site | None = None) -> dict[str, object]:
    uri = Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
    location: dict[str, object] = {"artifactLocation": {"uri": uri}}
    if site and site.cell is None:
        location["region"] = {
            "startLine": site.line,
            "startColumn": site.finding.column,
            "endLine": site.end_line,
            "endColumn": site.finding.end_column,
        }
    return {
        "level": "error",
        "message": {"text": message},
        "locations": [{"physicalLocation": location}],
    }
