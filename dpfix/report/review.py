"""`apply --interactive`: show each fix whole, with its reason, and ask."""

import os
import sys
from collections.abc import Collection, Sequence

from dpfix.editing import operations as op
from dpfix.editing import render
from dpfix.findings import Fix
from dpfix.report import diff, text
from dpfix.report.outcomes import Outcome, Site
from dpfix.report.streams import Stream
from dpfix.sources.paths import shown
from dpfix.sources.reading import Document

_ANSWERS = ("yes", "no", "all", "quit")


class Review:
    def __init__(self, outcomes: Sequence[Outcome], stream: Stream) -> None:
        self._stream = stream
        self._total = sum(len(_by_fix(outcome.found)) for outcome in outcomes)
        self._seen = 0
        self._accepted_rules: set[str] = set()
        self._has_quit = False

    def wants(self, outcome: Outcome) -> bool:
        return not self._has_quit and bool(_by_fix(outcome.found))

    def choose(self, document: Document, sites: Sequence[Site]) -> Collection[Fix]:
        accepted = set()
        for fix, covered in _by_fix(sites).items():
            self._seen += 1
            rule = covered[0].finding.rule
            if rule not in self._accepted_rules:
                self._show(document, fix, covered)
                answer = self._ask(rule)
                if answer == "quit":
                    self._has_quit = True
                    break
                if answer == "no":
                    continue
                if answer == "all":
                    self._accepted_rules.add(rule)
            accepted.add(fix)
        return accepted

    def _show(self, document: Document, fix: Fix, sites: list[Site]) -> None:
        def title(line: int) -> str | None:
            cell, line = document.place(line)
            return f"cell {cell}, line {line}" if cell else None

        stream = self._stream
        lines = [text.heading(site, stream) for site in sites]
        lines.append(stream.style(f"Fix {self._seen} of {self._total}: {fix.summary}", "bold"))
        lines += diff.for_terminal(document.text, render.apply(document.text, [fix]), stream, title)
        for path in dict.fromkeys(e.path for _, e in fix.edits if isinstance(e, op.Import)):
            lines.append(stream.style(f"The helpers go into {shown(path, os.getcwd())}."))
        if fix.changes:
            lines.append(stream.style(f"This is unsafe: {fix.changes}.", "yellow"))
        if fix.adds_keys:
            warning = f"This adds checkpoint keys for {', '.join(fix.adds_keys)}."
            lines.append(stream.style(warning, "yellow"))
        stream.line("\n".join(lines))

    def _ask(self, rule: str) -> str:
        prompt = f"Apply this fix? [y]es, [n]o, [a]ll of {rule}, [q]uit: "
        while True:
            self._stream.line(self._stream.style(prompt, "bold", "cyan"), end="")
            typed = sys.stdin.readline() or "quit"
            for answer in _ANSWERS:
                if typed.strip().lower() in (answer, answer[0]):
                    self._stream.line()
                    return answer


def _by_fix(sites: Sequence[Site]) -> dict[Fix, list[Site]]:
    groups: dict[Fix, list[Site]] = {}
    for site in sites:
        if site.finding.fix:
            groups.setdefault(site.finding.fix, []).append(site)
    return groups
