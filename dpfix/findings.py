"""What a rule hands back: findings, and the edits that fix them.

Offsets, lines and columns count characters in text whose line ends are all "\\n".
"""

from dataclasses import dataclass
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True)
class Edit:
    """Replace `span` with `template`, which is restyled to match the file.

    In the template, the name `_0_` stands for the user's code in `holes[0]`, and so on.
    """

    span: Span
    template: str
    holes: tuple[Span | str, ...] = ()
    indent: str = ""
    """Put before each line of the template that starts a line of the file."""


@dataclass(frozen=True)
class Fix:
    """Edits to one file, made together or not at all. Several findings may share one."""

    summary: str
    edits: tuple[Edit, ...]
    adds_keys: tuple[str, ...] = ()
    """The attributes, as `Class.name`, that now appear in checkpoints."""
    support: tuple[Edit, ...] = ()
    """Imports and helpers that the edits need. Fixes that need the same one get one copy."""
    orphans: tuple[tuple[str, Edit], ...] = ()
    """Imported names, each with the edit that removes the import if no use of it remains."""


@dataclass(frozen=True)
class Finding:
    """One hazard. Lines and columns start at 1, and the end column is exclusive."""

    rule: str
    line: int
    column: int
    end_line: int
    end_column: int
    message: str
    """What goes wrong on a replica."""
    fix: Fix | None = None
    reason: str = ""
    """Why there is no fix."""
    advice: str = ""
    """What to do by hand when there is no fix."""

    @property
    def fixable(self) -> bool:
        return self.fix is not None
