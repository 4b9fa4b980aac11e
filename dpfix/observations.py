"""What a run has seen of a hazard, as plain data, so that the analysis never imports torch."""

from enum import Enum, auto
from typing import NamedTuple

RUN_ONLY_RULES = ("batch-split", "small-batch", "misplaced-model", "replica-error")
"""The names that only `verify` and `run` give, since they depend on the caller's data."""


class Position(NamedTuple):
    path: str
    line: int
    end: tuple[int, int] | None = None
    """The last line and column of an expression, as in `ast`. Python 3.10 knows only the line."""


Operand = tuple[int | str, ...]
"""An argument, by place or keyword, and then its place in a list if it is in one."""


class Step(NamedTuple):
    """The operation or call that one of the user's functions was in, when two devices met."""

    position: Position
    strays: tuple[Operand, ...]
    """The tensors that were not on the replica's device."""
    partners: tuple[Operand, ...]
    """The tensors that were."""
    has_receiver: bool
    """Whether place 0 is a method's object or a called layer, and so stands before the bracket."""
    is_in_place: bool
    """Whether place 0 is written to."""
    beside: tuple[str, ...]
    """The function's variables that held tensors on the replica's device."""


class Held(Enum):
    TENSOR = auto()
    DEVICE = auto()
    OWN_LAYER = auto()
    """A layer or weight that the model registers."""
    LOOSE_LAYER = auto()
    """The attribute has one that takes gradients, and that nothing registers."""
    FROZEN_LAYER = auto()


class Holder(NamedTuple):
    """The attribute of a module that a stale value came from."""

    classes: tuple[tuple[str, str], ...]
    """The file and name of the module's class, and of its bases."""
    name: str
    value: Held
    dicts: tuple[bool, ...]
    """For each container between the attribute and the value, whether it is a dict."""
    objects: tuple[str, ...]
    """The classes of the other objects on that way."""
    has_callable: bool


class Observation(NamedTuple):
    rule: str = ""
    message: str = ""
    site: Position | None = None
    """The line to blame: where the value was read or made."""
    steps: tuple[Step, ...] = ()
    """From the innermost of the user's functions."""
    holder: Holder | None = None
    variable: str = ""
    """The global that the value came from, if it was one."""
    is_on_host: bool = False
    """Whether the stale tensor was there, so that a single GPU fails too."""
    is_made: bool = False
    """Whether the call made it, and from no tensor that was there before."""
    is_trained: bool = False
    """Whether it is a weight or comes from one. A move would hide that it is left behind."""
    is_silent: bool = False
    """Whether the replicas ran, and gave other values."""
    is_error: bool = False
    """Whether one raised an error that is no mismatch."""

    @property
    def paths(self) -> list[str]:
        """The files that it concerns."""
        places = [*filter(None, [self.site]), *(step.position for step in self.steps)]
        classes = self.holder.classes if self.holder else ()
        return list(dict.fromkeys([*(p.path for p in places), *(path for path, _ in classes)]))

    @property
    def positions(self) -> list[Position]:
        return [*filter(None, [self.site]), *(step.position for step in self.steps[:1])]
