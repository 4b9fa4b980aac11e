"""What a rule hands back: findings, and the edits that fix them.

Offsets, lines and columns count characters in text whose line ends are all "\\n".
"""

from dataclasses import dataclass
from typing import NamedTuple

from dpfix.observations import Observation


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True)
class Operation:
    """One of the changes in `editing.operations`."""


class Edit(NamedTuple):
    span: Span
    operation: Operation


@dataclass(frozen=True)
class Fix:
    """Edits to one file, made together or not at all. Several findings may share one."""

    summary: str
    edits: tuple[Edit, ...]
    adds_keys: tuple[str, ...] = ()
    """The attributes, as `Class.name`, that now appear in checkpoints."""
    strict_loads: tuple[tuple[str, int], ...] = ()
    """The file and line of each `load_state_dict` that an older checkpoint would now fail."""
    is_inert: bool = False
    """Whether its form alone shows that nothing changes on one device."""
    changes: str = ""
    """For an unsafe fix, what it changes there."""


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
    seen: tuple[Observation, ...] = ()
    """What a run has shown of it."""
    unsafe_fix: Fix | None = None
    """The fix that `--unsafe-fixes` would make."""

    @property
    def fixable(self) -> bool:
        return self.fix is not None
