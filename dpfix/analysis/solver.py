"""Remembers answers to questions that ask each other, so that their order does not matter.

A question that is part of a cycle first sees an empty answer, and is asked again until nothing
changes. Only then is any answer of the cycle kept.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

_DEEPEST = 24
"""A deeper question waits in a queue, so a long chain does not exhaust Python's stack."""
_FREE_ROUNDS = 12
"""After these an answer may only grow, which ends a cycle that would swing for ever."""


class _Question:
    __slots__ = ("answer", "askers", "is_provisional", "key", "owner", "rounds")

    def __init__(self, key: tuple[Any, ...], owner: object) -> None:
        self.key, self.owner = key, owner
        self.answer: tuple[Any, ...] = ()
        self.askers: dict[_Question, None] = {}
        self.rounds = 0
        self.is_provisional = False


class Solver:
    def __init__(self) -> None:
        self.known: dict[tuple[Any, ...], tuple[Any, ...]] = {}
        self._open: dict[tuple[Any, ...], _Question] = {}
        self._stack: list[_Question] = []
        self._waiting: list[_Question] = []
        self._outdated: dict[_Question, None] = {}

    def ask(self, owner: object, key: tuple[Any, ...]) -> tuple[Any, ...]:
        """The answer of `key[0](owner, *key[1:])`, which is not known yet."""
        question = self._open.get(key)
        if question is None:
            question = self._open[key] = _Question(key, owner)
            if not self._stack:
                self._settle(question)
            elif len(self._stack) < _DEEPEST:
                self._evaluate(question)
            else:
                self._waiting.append(question)
        if key not in self.known:
            question.askers[self._stack[-1]] = None
            self._stack[-1].is_provisional = True
        return question.answer

    def _settle(self, first: _Question) -> None:
        try:
            self._evaluate(first)
            while self._waiting or self._outdated:
                self._evaluate(self._waiting.pop() if self._waiting else self._longest_outdated())
            for key, question in self._open.items():
                self.known[key] = question.answer
        finally:
            if self._open:  # Nothing is left of a question that was in no cycle.
                for pending in (self._open, self._stack, self._waiting, self._outdated):
                    pending.clear()

    def _longest_outdated(self) -> _Question:
        """In this order a question sees many changes at once, and is asked far less often."""
        question = next(iter(self._outdated))
        del self._outdated[question]
        return question

    def _evaluate(self, question: _Question) -> None:
        key = question.key
        question.rounds += 1
        self._stack.append(question)
        found = dict.fromkeys(key[0](question.owner, *key[1:]))
        self._stack.pop()
        if question.rounds > _FREE_ROUNDS:
            found = dict.fromkeys(question.answer) | found
        if question.askers and found.keys() != set(question.answer):
            self._outdated.update(question.askers)
        question.answer = tuple(found)
        if not question.is_provisional:
            self.known[key] = self._open.pop(key).answer


def new_solvers() -> dict[str, Solver]:
    """One for each layer of questions."""
    return defaultdict(Solver)


class Remembering:
    """An object whose questions are `@query` functions."""

    def __init__(self) -> None:
        self.solvers = new_solvers()


Owner = TypeVar("Owner", bound=Remembering)
Item = TypeVar("Item", bound=Hashable)
Arguments = ParamSpec("Arguments")


def query(
    layer: str,
) -> Callable[
    [Callable[Concatenate[Owner, Arguments], Iterable[Item]]],
    Callable[Concatenate[Owner, Arguments], tuple[Item, ...]],
]:
    """Remember the distinct items that a function yields. Arguments are passed by position.

    The questions of one layer may ask each other, and those of lower layers.
    """

    def decorate(function: Any) -> Any:
        @wraps(function)
        def ask(owner: Remembering, *arguments: Hashable) -> tuple[Any, ...]:
            solver, key = owner.solvers[layer], (function, *arguments)
            answer = solver.known.get(key)
            return solver.ask(owner, key) if answer is None else answer

        return ask

    return decorate
