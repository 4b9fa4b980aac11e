"""Text in, findings and checked text out. Nothing here touches a file or a terminal."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from dpfix.analysis import tree
from dpfix.analysis.corpus import Corpus
from dpfix.analysis.facts import Facts
from dpfix.analysis.files import File
from dpfix.findings import Finding, Fix
from dpfix.rewriting.edits import Decline
from dpfix.settings import Settings
from dpfix.suppression import Suppressions
from dpfix.transforms import RULES
from dpfix.transforms.rule import Hazard, Rule

_MAX_PASSES = 3
_LARGE_BLOCK = 4000


class InternalError(Exception):
    """dpfix itself went wrong. The file is left as it was."""


def find(
    corpus: Corpus,
    path: Path,
    text: str,
    settings: Settings,
    *,
    parse_whole: bool,
    will_rewrite: bool = False,
) -> list[Finding]:
    """The findings in one file, in order. Raises what `ast.parse` does if the file is broken."""
    if parse_whole or not settings.shortcuts:
        ast.parse(text)
    file = corpus.file(str(path))
    if file.text != text or not settings.shortcuts or not corpus.has(file.path):
        file = File(str(path), text, lazy=settings.shortcuts)
        corpus = corpus.including(file)
    findings = list(_examine(Facts(corpus, file, settings)))
    is_compiled_next = will_rewrite and any(finding.fix for finding in findings)
    if file.is_broken or (findings and not parse_whole and not is_compiled_next):
        ast.parse(text)
    return sorted(set(findings), key=lambda f: (f.line, f.column, f.rule, f.message))


def _examine(facts: Facts) -> Iterator[Finding]:
    attributes = list(facts.assigned_attributes())
    for rule in RULES.values():
        if rule.name in facts.settings.disabled:
            continue
        try:
            hazards = [h for a in attributes for h in rule.check_attribute(facts, a)]
            if rule.cues:
                hazards += [h for s in facts.scopes(rule.cues) for h in rule.check_scope(facts, s)]
            findings = [finding for hazard in hazards for finding in _judge(facts, rule, hazard)]
        except (RecursionError, MemoryError):
            raise
        except Exception as error:
            raise InternalError(f"the rule {rule.name} failed with {error!r}") from error
        yield from findings


def _judge(facts: Facts, rule: Rule, hazard: Hazard) -> Iterator[Finding]:
    suppressions = Suppressions.of(facts.file.text)
    sites = [site for site in hazard.sites if not suppressions.covers(rule.name, _lines(site))]
    fix, reason = None, hazard.plan if isinstance(hazard.plan, str) else ""
    if sites and callable(hazard.plan):
        try:
            fix = hazard.plan()
            if len(sites) < len(hazard.sites):
                raise Decline("the fix would also change a line that is marked `dpfix: ignore`")
        except Decline as decline:
            fix, reason = None, str(decline)
    for site in sites if fix or not hazard.is_benign else []:
        (line, _), (end_line, _) = tree.start(site), tree.end(site)
        start, end = facts.file.span(site)
        column = start - facts.file.line_start(line) + 1
        end_column = end - facts.file.line_start(end_line) + 1
        finding = Finding(rule.name, line, column, end_line, end_column, hazard.message, fix)
        yield finding if fix else replace(finding, reason=reason, advice=hazard.advice)


def _lines(site: ast.AST) -> set[int]:
    """Where a comment about a site may stand: its own line, or either end of its statement."""
    statement = tree.statement_of(site)
    ends = [] if hasattr(statement, "body") else [statement.lineno, tree.end(statement)[0]]
    return {tree.start(site)[0], *ends}


def preview(text: str, fixes: Iterable[Fix]) -> str:
    """The text with some fixes made, unchecked."""
    from dpfix.rewriting import render  # libcst is slow to import.

    return render.apply(text, fixes)


def rewrite(
    corpus: Corpus,
    path: Path,
    text: str,
    findings: Collection[Finding],
    settings: Settings,
    accepted: Collection[Fix] | None = None,
) -> str:
    """The text with all fixes, or the accepted ones, made. It compiles and is stable."""
    cleared = _large_clean_blocks(corpus.file(str(path)), findings) if settings.shortcuts else set()
    offered = dict.fromkeys(finding.fix for finding in findings if finding.fix)
    fixes = [fix for fix in offered if accepted is None or fix in accepted]
    refused = len(offered) - len(fixes)
    original = text
    # One fix can move code that another was meant for, as when a lambda becomes a method.
    for _ in range(_MAX_PASSES):
        if not fixes:
            return text
        try:
            text = preview(text, fixes)
            _check_compiles(text, original)
        except (SyntaxError, ValueError) as error:
            ast.parse(original)
            raise InternalError(f"the rewritten code would not compile: {error}") from error
        if refused:
            return text
        fixes = [f.fix for f in _find_again(corpus, path, text, settings, cleared) if f.fix]
    raise InternalError("the rewritten code would change again on a second run")


def _large_clean_blocks(file: File, findings: Iterable[Finding]) -> set[str]:
    """A long class or function without a finding is not examined again if it stays the same."""
    lines = {finding.line for finding in findings}
    hit = {
        file.block_at(file.line_start(line))
        for line in lines
        if line <= file.line_at(len(file.text))
    }
    return {b.text for b in file.blocks if b.end - b.start > _LARGE_BLOCK and b not in hit}


def _find_again(
    corpus: Corpus, path: Path, text: str, settings: Settings, cleared: set[str]
) -> Iterator[Finding]:
    file = File(str(path), text, lazy=settings.shortcuts)
    reported = {name for name, rule in RULES.items() if not rule.rewrites}
    settings = replace(settings, disabled=settings.disabled | reported)
    return _examine(Facts(corpus.including(file), file, settings, cleared))


def _check_compiles(text: str, original: str) -> None:
    try:
        _compile(text)
    except SyntaxError:
        try:
            _compile(original)
        except SyntaxError:  # A notebook may await, or import from __future__, in any cell.
            ast.parse(text)
        else:
            raise


def _compile(text: str) -> None:
    compile(text, "<rewritten>", "exec", dont_inherit=True)
