"""What a rule is, and what it yields."""

import ast
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from dpfix.analysis.model.facts import Facts
from dpfix.transforms.form import Form


@dataclass(frozen=True)
class Hazard:
    sites: Sequence[ast.AST]
    """One finding is made for each. They are fixed together or not at all."""
    message: str
    advice: str
    """What to do by hand."""
    forms: Sequence[Form[Any]] | str
    """The fixes to try, the most natural first; or the reason why there never is one."""
    subject: object = None
    """What the forms are applied to."""


@dataclass(frozen=True)
class Rule:
    module: str
    documentation: str | None
    """A one-line summary, a blank line, then Markdown."""
    check: Callable[[Facts], Iterable[Hazard]]
    rewrites: bool = True
    """Whether it has a fix that is made by default."""
    has_unsafe_fix: bool = False
    is_about_the_script: bool = False
    """No other rule's fix brings such a hazard into view."""

    @property
    def name(self) -> str:
        return self.module.rpartition(".")[2].replace("_", "-")

    @property
    def summary(self) -> str:
        return (self.documentation or "").partition("\n")[0]

    @property
    def explanation(self) -> str:
        return (self.documentation or "").partition("\n")[2].strip()
