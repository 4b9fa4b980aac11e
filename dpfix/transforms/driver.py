"""Runs the rules on one file, and gives each hazard the first form that accounts for it."""

import math
from collections.abc import Iterator
from dataclasses import replace

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.questions import OutOfSteps, Project
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Module
from dpfix.editing.support import NameTaken
from dpfix.errors import InternalError
from dpfix.findings import Finding, Fix
from dpfix.observations import Observation
from dpfix.settings import Settings
from dpfix.transforms import RULES
from dpfix.transforms.form import Decline, require
from dpfix.transforms.observed.leads import Lead
from dpfix.transforms.observed.matching import is_seen
from dpfix.transforms.rule import Hazard
from dpfix.transforms.suppression import Suppressions

MOST_STEPS = 50_000
"""What checking one form may take. A search that is cut short rules the form out."""


def find(project: Project, module: Module, settings: Settings) -> list[Finding]:
    """The findings in one file, in order. Raises what `ast.parse` does if the file is broken."""
    module.parse_whole()
    facts, suppressions = Facts(project, module, settings), Suppressions(module.file).checked()
    findings: dict[Finding, None] = {}
    for rule in (rule for rule in RULES.values() if rule.name not in settings.disabled):
        try:
            for hazard in rule.check(facts):
                findings |= dict.fromkeys(_judge(facts, rule.name, hazard, suppressions))
        except (RecursionError, MemoryError):
            raise
        except Exception as error:
            raise InternalError(f"the rule {rule.name} failed with {error!r}") from error
    return sorted(findings, key=lambda f: (f.line, f.column, f.rule, f.message))


def follow(project: Project, module: Module, settings: Settings, lead: Lead) -> Finding | str:
    """The finding that one way to mend an observation gives, or why that way leads nowhere."""
    module.parse_whole()
    facts, seen = Facts(project, module, settings), lead.observation
    try:
        site, subject = lead.find(facts, seen, lead.place)
    except Decline as decline:
        return str(decline)
    hazard = Hazard([site], seen.message, "", [lead.form], subject)
    for finding in _judge(facts, seen.rule, hazard, Suppressions(module.file).checked()):
        return replace(finding, seen=(seen,))
    return "it is marked `dpfix: ignore`"


def is_ignored(module: Module, settings: Settings, seen: Observation) -> bool:
    """Whether a comment covers the line that failed, or the assignment that it goes back to."""
    module.parse_whole()
    marks, path = Suppressions(module.file), module.file.path
    lines = [each.line for each in seen.positions if each.path == path]
    names = [seen.holder.name] if seen.holder else []
    stores = [
        *module.index.bindings[seen.variable],
        *(n for e in names for n in module.attributes(e)),
    ]
    is_marked = any(marks.covers_site(seen.rule, n) for n in stores if syntax.is_store(n))
    return (
        seen.rule in settings.disabled
        or is_marked
        or bool(lines and marks.covers(seen.rule, *lines))
    )


def _judge(
    facts: Facts, rule: str, hazard: Hazard, suppressions: Suppressions
) -> Iterator[Finding]:
    sites = [site for site in hazard.sites if not suppressions.covers_site(rule, site)]
    file, fix, reason, held_back = facts.module.file, None, "", None
    try:
        if sites:
            fix = _first_fix(facts, hazard)
            require(fix.edits or not facts.settings.observations, "there is nothing to move")
            lines = [file.line_at(start) for (start, end), _ in fix.edits if start < end]
            is_marked = len(sites) < len(hazard.sites) or suppressions.covers(rule, *lines)
            require(not is_marked, "the fix would also change a line marked `dpfix: ignore`")
    except Decline as decline:
        fix, reason = None, str(decline)
    if fix and fix.changes and not facts.settings.unsafe_fixes:
        reason = f"it needs `dpfix apply --unsafe-fixes`, with which {fix.changes}"
        fix, held_back = None, fix
    for site in sites:
        (line, _), (end_line, _) = syntax.start(site), syntax.end(site)
        start, end = file.span(site)
        columns = start - file.line_start(line) + 1, end - file.line_start(end_line) + 1
        finding = Finding(rule, line, columns[0], end_line, columns[1], hazard.message, fix)
        if seen := [o for o in facts.settings.observations if is_seen(facts, rule, site, fix, o)]:
            finding = replace(finding, seen=tuple(seen))
        left = replace(finding, reason=reason, advice=hazard.advice, unsafe_fix=held_back)
        yield finding if fix else left


def _first_fix(facts: Facts, hazard: Hazard) -> Fix:
    """The last form asks least, so its reason is the one to give."""
    reason = hazard.forms if isinstance(hazard.forms, str) else ""
    for form in () if isinstance(hazard.forms, str) else hazard.forms:
        facts.steps_left = MOST_STEPS
        try:
            return form.plan(facts, hazard.subject)
        except Decline as decline:
            reason = str(decline)
        except NameTaken as name:
            reason = f"the file uses the name `{name}` for something else"
        except OutOfSteps:
            reason = "too much code may use it for dpfix to check"
        finally:
            facts.steps_left = math.inf
    raise Decline(reason)
