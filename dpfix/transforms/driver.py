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
from dpfix.settings import Settings
from dpfix.transforms import RULES
from dpfix.transforms.form import Decline, require
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.suppression import Suppressions

MOST_STEPS = 50_000
"""What checking one form may take. A search that is cut short rules the form out."""


def find(project: Project, module: Module, settings: Settings) -> list[Finding]:
    """The findings in one file, in order. Raises what `ast.parse` does if the file is broken."""
    module.parse_whole()
    facts, suppressions = Facts(project, module, settings), Suppressions(module.file)
    findings: dict[Finding, None] = {}
    for rule in (rule for rule in RULES.values() if rule.name not in settings.disabled):
        try:
            for hazard in rule.check(facts):
                findings |= dict.fromkeys(_judge(facts, rule, hazard, suppressions))
        except (RecursionError, MemoryError):
            raise
        except Exception as error:
            raise InternalError(f"the rule {rule.name} failed with {error!r}") from error
    return sorted(findings, key=lambda f: (f.line, f.column, f.rule, f.message))


def _judge(
    facts: Facts, rule: Rule, hazard: Hazard, suppressions: Suppressions
) -> Iterator[Finding]:
    sites = [site for site in hazard.sites if not suppressions.covers_site(rule.name, site)]
    file, fix, reason = facts.module.file, None, ""
    try:
        if sites:
            fix = _first_fix(facts, hazard)
            lines = [file.line_at(start) for (start, end), _ in fix.edits if start < end]
            is_marked = len(sites) < len(hazard.sites) or suppressions.covers(rule.name, *lines)
            require(not is_marked, "the fix would also change a line marked `dpfix: ignore`")
    except Decline as decline:
        fix, reason = None, str(decline)
    for site in sites:
        (line, _), (end_line, _) = syntax.start(site), syntax.end(site)
        start, end = file.span(site)
        columns = start - file.line_start(line) + 1, end - file.line_start(end_line) + 1
        finding = Finding(rule.name, line, columns[0], end_line, columns[1], hazard.message, fix)
        yield finding if fix else replace(finding, reason=reason, advice=hazard.advice)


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
