"""What became of one file: the engine's result, small enough to send between processes."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

from dpfix.findings import Finding
from dpfix.sources.discovery import Target
from dpfix.sources.reading import Document
from dpfix.sources.standins import reveal

_EXCERPT_LINES = 4

Mode = Literal["check", "diff", "apply"]


class Site(NamedTuple):
    """A finding where the user sees it. In a notebook, lines count within the cell."""

    path: str
    cell: int | None
    line: int
    end_line: int
    finding: Finding
    excerpt: tuple[str, ...]
    """The first few lines of the finding's code."""


class Change(NamedTuple):
    before: bytes | None
    """None for a new file."""
    after: bytes
    encoding: str
    fixed: tuple[Finding, ...]
    is_generated: bool


class Outcome(NamedTuple):
    target: Target
    found: tuple[Site, ...] = ()
    left: tuple[Site, ...] = ()
    """What is still wrong once `change` is made."""
    change: Change | None = None
    fault: str = ""
    """Why the file could not be processed."""
    skipped: tuple[str, ...] = ()
    """Why some cells of a notebook were left out."""

    def failed(self, fault: str) -> "Outcome":
        return Outcome(self.target, self.found, self.found, None, fault, self.skipped)


def locate(name: str, document: Document, findings: Iterable[Finding]) -> tuple[Site, ...]:
    lines = document.text.split("\n")
    sites = []
    for finding in findings:
        cell, line = document.place(finding.line)
        excerpt = tuple(lines[finding.line - 1 : finding.end_line][:_EXCERPT_LINES])
        end_line = line + finding.end_line - finding.line
        words = map(reveal, (finding.message, finding.reason, finding.advice))
        shown = replace(finding, message=next(words), reason=next(words), advice=next(words))
        sites.append(Site(name, cell, line, end_line, shown, excerpt))
    return tuple(sites)
