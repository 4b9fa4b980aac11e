"""What a rule is, and what it yields."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.files import File
from dpfix.analysis.scopes import Scope
from dpfix.findings import Fix


@dataclass(frozen=True)
class Hazard:
    sites: Sequence[ast.AST]
    """One finding is made for each. They are fixed together or not at all."""
    message: str
    advice: str
    """What to do by hand."""
    plan: Callable[[], Fix] | str
    """Makes the fix or raises `Decline`; or the reason why there never is one."""
    is_benign: bool = False
    """It holds no device state yet, so is worth a finding only if it can be fixed."""


def _nothing(facts: Facts, subject: object) -> Iterable[Hazard]:
    return ()


@dataclass(frozen=True)
class Rule:
    module: str
    documentation: str | None
    """A one-line summary, a blank line, then Markdown."""
    check_attribute: Callable[[Facts, Attribute], Iterable[Hazard]] = _nothing
    """Called for the attributes that Modules assign."""
    check_scope: Callable[[Facts, Scope], Iterable[Hazard]] = _nothing
    """Called for the functions and modules that hold one of the offsets from `cues`."""
    cues: Callable[[File], Iterable[int]] | None = None
    """A cheap test of the text, which misses no place that `check_scope` would report."""
    rewrites: bool = True

    @property
    def name(self) -> str:
        return self.module.rpartition(".")[2].replace("_", "-")

    @property
    def summary(self) -> str:
        return (self.documentation or "").partition("\n")[0]

    @property
    def explanation(self) -> str:
        return (self.documentation or "").partition("\n")[2].strip()


def matches_of(*patterns: str) -> Callable[[File], Iterable[int]]:
    """Cues from regular expressions. One that starts with plain text is many times faster."""
    compiled = [re.compile(pattern) for pattern in patterns]
    return lambda file: (match.start() for each in compiled for match in each.finditer(file.text))
