"""A search among guesses that changes one at a time, and keeps what lets the code get further."""

import linecache
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import FrameType
from typing import Any, Generic, TypeVar

from dpfix.verify.sites import error_site, is_framework, package_of, reason_for

Result = TypeVar("Result")
Choice = dict[str, str]


class Climb(Generic[Result]):
    """`required` and `optional` hold the guesses for each name, the likeliest first."""

    def __init__(
        self,
        attempt: Callable[[Choice], Result],
        required: Mapping[str, Sequence[str]],
        optional: Mapping[str, Sequence[str]],
        deadline: float,
    ) -> None:
        self._attempt, self._deadline = attempt, deadline
        self._guesses, self._optional = dict(required), dict(optional)
        self._best = {name: guesses[0] for name, guesses in required.items()}
        self._tried: set[frozenset[tuple[str, str]]] = set()
        self._corrections: list[Choice] = []
        self._progress = -1.0
        self.error = self.complaint = ""
        """Of the attempt that got furthest: the error with its place, and with its code."""

    def __iter__(self) -> Iterator[tuple[Choice, Result]]:
        """Each choice that works. The first is tried however late it is."""
        yield from self._try(self._best)
        while time.process_time() < self._deadline and (choice := next(self._untried(), None)):
            yield from self._try(choice)

    def heed(self, complaint: str) -> None:
        """Next vary the names that an error mentions, first with the words that it quotes."""
        offered = re.findall(r"(?:['\"]|one of:? )([\w-]+)['\",]", complaint)
        quoted = list(map(repr, offered[:3]))
        known = self._optional | self._guesses
        words = [word.lstrip("_") for word in re.findall(r"\w+", complaint)]
        named = [*filter(known.get, words)]
        # A child that misses its `ids` may get them from the model's `decoder_ids`.
        named += [name for name in known if name.partition("_")[2] in named]
        for name in reversed(named):
            is_text = any(guess.startswith("'") for guess in known[name][:3])
            self._guesses.pop(name, None)
            guesses = list(dict.fromkeys([*(quoted if is_text else ()), *known[name]]))
            self._guesses = {name: guesses, **self._guesses}
        self._corrections = list(self._corrected(complaint.partition("\n")[0]))[:12]
        # Several arguments may be missing at once.
        self._corrections.insert(0, {name: self._guesses[name][0] for name in named} | self._best)

    def _corrected(self, complaint: str) -> Iterator[Choice]:
        """After `expected 3 channels, but got 16`, the best choice with a 3 for a 16."""
        numbers = list(
            dict.fromkeys(
                re.findall(r"(?<!dimension )\b[1-9]\d{0,3}(?=\b|x)|(?<=\dx)\d{1,4}\b", complaint)
            )
        )
        for name, guess in self._best.items():
            # The batch's size stays.
            for old in reversed(list(re.finditer(r"(?<![(\w.])\d+(?![\w.])", guess))):
                for new in (each for each in numbers if old[0] in numbers and each != old[0]):
                    yield self._best | {name: guess[: old.start()] + new + guess[old.end() :]}

    def _untried(self) -> Iterator[Choice]:
        """The likely guesses for every name come before the unlikely ones for any."""
        for most in (4, 12, None):
            choices = [
                self._best | {name: guess}
                for name, guesses in self._guesses.items()
                for guess in guesses[:most]
            ]
            choices += self._corrections
            yield from (each for each in choices if frozenset(each.items()) not in self._tried)

    def _try(self, choice: Choice) -> Iterator[tuple[Choice, Result]]:
        self._tried.add(frozenset(choice.items()))
        lines: list[tuple[object, int]] = []

        def note(frame: FrameType, event: str, argument: object) -> Any:
            if event == "call" and is_framework(package_of(frame)):
                return None
            lines.append((id(frame.f_code), frame.f_lineno))
            return note

        earlier = sys.gettrace()
        sys.settrace(note)
        try:
            result = self._attempt(choice)
        except (Exception, SystemExit) as error:
            sys.settrace(earlier)
            site = error_site(error)
            code = linecache.getline(*site) if site else ""
            # The lines that word a complaint are no progress.
            progress: float = len(set(lines)) - (2 if code.lstrip().startswith("raise") else 0)
            progress += len(lines) / 1e9
            if progress > self._progress:
                self._best, self._progress = choice, progress
                self.error = reason_for(error)
                self.complaint = f"{error}\n{code}"
                self.heed(self.complaint)
            return
        finally:
            sys.settrace(earlier)
        if self._progress < sys.maxsize:
            self._best, self._progress = choice, sys.maxsize
        yield choice, result
