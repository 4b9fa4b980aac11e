"""The modules of helpers that a run's fixes import. Each is one change, whoever needs it."""

import os
from collections import defaultdict
from collections.abc import Iterable

from dpfix.editing import catalogue
from dpfix.editing import operations as op
from dpfix.errors import SourceError
from dpfix.findings import Finding
from dpfix.report import faults
from dpfix.report.outcomes import Change, Outcome
from dpfix.sources.discovery import Target
from dpfix.sources.paths import shown
from dpfix.sources.reading import read_document


def imported_by(findings: Iterable[Finding]) -> dict[str, set[str]]:
    """The helpers that some fixes import, by the path of their module."""
    found: dict[str, set[str]] = defaultdict(set)
    for fix in filter(None, (finding.fix for finding in findings)):
        for _, operation in fix.edits:
            if isinstance(operation, op.Import):
                found[operation.path].update(operation.names)
    return found


def outcomes_for(outcomes: Iterable[Outcome]) -> list[Outcome]:
    fixed = (finding for each in outcomes if each.change for finding in each.change.fixed)
    found = [_outcome(path, names) for path, names in sorted(imported_by(fixed).items())]
    return [each for each in found if each.change or each.fault]


def _outcome(path: str, names: set[str]) -> Outcome:
    target = Target(shown(path, os.getcwd()), path)
    if not os.path.exists(path):
        data = catalogue.module_with(names).encode()
        return Outcome(target, change=Change(None, data, "utf-8", (), is_generated=False))
    try:
        document = read_document(target)
    except (OSError, SourceError) as error:
        return Outcome(target, fault=faults.describe(error))
    data = document.render(catalogue.module_with(names, document.text))
    change = Change(document.data, data, document.encoding, (), is_generated=False)
    return Outcome(target, change=change if data != document.data else None)
