"""Whether a hazard in the source is one that a run has seen."""

import ast

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import scope_of
from dpfix.findings import Fix
from dpfix.observations import Observation

_ABOUT_THE_OUTPUT = ("ungatherable-output", "shard-length")
"""A run sees these only once `forward` has returned."""


def is_seen(facts: Facts, rule: str, site: ast.AST, fix: Fix | None, seen: Observation) -> bool:
    """So it is if they concern one attribute or global, or the fix changes a line that failed."""
    file, cls, name = facts.module.file, scope_of(site).owner, syntax.last_name(site)
    if seen.holder and cls and syntax.is_store(site):
        if (file.path, cls.name) in seen.holder.classes and cls.mangled(name) == seen.holder.name:
            return True
    if name and name == seen.variable and syntax.is_store(site):
        return True
    if seen.holder and not seen.holder.objects and syntax.is_store(site):
        return False
    if seen.site and not seen.steps and seen.site.path == file.path and seen.rule == rule:
        if cls and syntax.covers(cls.node, seen.site.line) and rule in _ABOUT_THE_OUTPUT:
            return True
    spans = [
        file.span(site),
        *(span for span, _ in (fix.edits if fix else ()) if span[0] < span[1]),
    ]
    lines = [each.line for each in seen.positions if each.path == file.path]
    return any(file.line_at(a) <= line <= file.line_at(b) for a, b in spans for line in lines)
