"""The questions that the parts of the analysis ask each other.

They depend on each other in a circle: what a list holds depends on who appends to it, which
depends on whom a call reaches, which depends on what a name holds. So each part is written against
this class, and `Facts` binds them together.
"""

from __future__ import annotations

import ast
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator

from dpfix.analysis.model import library
from dpfix.analysis.model.vocabulary import (
    TENSORS,
    Access,
    Attribute,
    Calls,
    CallSite,
    Inside,
    Path,
    Search,
    Step,
    Use,
    Value,
)
from dpfix.analysis.project.classes import Classes
from dpfix.analysis.project.names import Names
from dpfix.analysis.project.scopes import Function
from dpfix.analysis.project.texts import Texts
from dpfix.analysis.solver import Remembering, Solver

Carry = Callable[[Use], object]
"""Whether the result of a use carries the value on, as a tensor's view does."""
Admits = Callable[[ast.AST, ast.AST], bool]
"""Whether a value gets from one node to the next, which a test in the code may rule out."""
Wanted = Callable[[Access], object]
"""Whether an access is of interest, by its syntax alone."""


class OutOfSteps(Exception):
    """Following values has taken more steps than were allowed."""


class Project(Remembering):
    """What does not depend on the file that is being examined, and is kept for a whole run."""

    def __init__(self, texts: Texts) -> None:
        super().__init__()
        self.texts = texts
        self.names = Names(texts, library.exists)
        self.classes = Classes(self.names)
        self.guesses: dict[tuple[frozenset[str], Search], dict[str, Solver]] = {}
        """What has been guessed so far, for each set of entries and each reach of a search."""


class Questions(Remembering, ABC):
    def __init__(self, project: Project, entries: frozenset[str], *, is_certain: bool) -> None:
        super().__init__()
        self.project, self.names, self.classes = project, project.names, project.classes
        self.entries = entries
        """The methods at which a replica starts to run."""
        self.is_certain = is_certain
        """Whether answers must cover every possibility, if only with "unknown", or may guess."""
        self.guess: Questions = self
        """The same questions, where a guess will do."""
        self.bounded_guess: Questions = self
        """For a guess that may take very long. Its steps count, so no other file gets it."""
        self.counted_by: Questions | None = None
        self.search = Search.PROJECT if is_certain else Search.NEAR
        self.steps_left = math.inf

    def take_step(self) -> None:
        """Counts only what is done afresh for each file, so the order of files does not matter."""
        if self.counted_by:
            self.counted_by.steps_left -= 1
            if self.counted_by.steps_left < 0:
                raise OutOfSteps

    @abstractmethod
    def values(self, node: ast.AST, /) -> tuple[Value, ...]: ...

    @abstractmethod
    def parts(self, whole: Value, step: Step, /) -> tuple[Value, ...]: ...

    @abstractmethod
    def given(self, value: Value, /) -> tuple[Value, ...]: ...

    @abstractmethod
    def results(self, callee: Value, call: ast.Call, /) -> Iterable[Value]: ...

    @abstractmethod
    def library_call(self, node: ast.AST, /) -> library.Call | None: ...

    @abstractmethod
    def accesses(
        self, attribute: Attribute, search: Search, wanted: Wanted | None = None, /
    ) -> Iterator[Access]: ...

    @abstractmethod
    def calls(self, function: Function, search: Search, /) -> tuple[CallSite, ...]: ...

    @abstractmethod
    def follow(
        self,
        node: ast.AST,
        path: Path = (),
        calls: Calls = (),
        carry: Carry | None = None,
        admits: Admits | None = None,
    ) -> Iterator[Use]: ...

    def origins(self, node: ast.AST | None) -> list[Value]:
        """Like `values`, with what the callers pass in the place of a parameter."""
        return [given for value in self.values(node) for given in self.given(value)] if node else []

    def inside(self, node: ast.AST, step: Step = Inside.ITEM) -> list[Value]:
        return [part for whole in self.values(node) for part in self.parts(whole, step)]

    def called(self, node: ast.AST) -> tuple[Value, ...]:
        """What a node calls, if it is a call."""
        return self.values(node.func) if isinstance(node, ast.Call) else ()

    def reads(self, attribute: Attribute, how_far: Search = Search.PROJECT) -> Iterator[ast.AST]:
        return (each.node for each in self.accesses(attribute, how_far, lambda a: a.is_read))

    def writes(self, attribute: Attribute, how_far: Search = Search.PROJECT) -> list[Access]:
        return list(self.accesses(attribute, how_far, lambda access: access.is_write))

    def truths(self, flag: ast.AST | None, default: bool) -> set[bool | None]:
        """Whether an option may be set, to a tensor or a true constant. None stands for unknown."""
        found: set[bool | None] = set()
        for value in self.origins(flag):
            is_set = value.kind in TENSORS or None
            found.add(bool(value.node.value) if isinstance(value.node, ast.Constant) else is_set)
        return found or {default}
