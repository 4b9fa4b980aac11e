"""A search among guesses that changes one at a time, and keeps what lets the code get further."""

import linecache
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import FrameType
from typing import Any, Generic, TypeVar

from dpfix.verify.results import CannotVerify
from dpfix.verify.sites import error_site, is_framework, located, package_of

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
        self._tried: list[Choice] = []
        self._progress = -1
        self.error = ""
        """Of the attempt that got furthest."""

    def __iter__(self) -> Iterator[tuple[Choice, Result]]:
        """Each choice that works. The first is tried however late it is."""
        yield from self._try(self._best)
        count = 0
        while count < len(self._tried):
            count = len(self._tried)
            for name in list(self._guesses):
                for guess in self._guesses[name]:
                    if time.process_time() > self._deadline:
                        return
                    yield from self._try(self._best | {name: guess})

    def _try(self, choice: Choice) -> Iterator[tuple[Choice, Result]]:
        if choice in self._tried:
            return
        self._tried.append(choice)
        lines: set[tuple[object, int]] = set()

        def note(frame: FrameType, event: str, argument: object) -> Any:
            if event == "call" and is_framework(package_of(frame)):
                return None
            lines.add((frame.f_code, frame.f_lineno))
            return note

        earlier = sys.gettrace()
        sys.settrace(note)
        try:
            result = self._attempt(choice)
        except (Exception, SystemExit) as error:
            site = error_site(error)
            code = linecache.getline(*site) if site else ""
            # The lines that word a complaint are no progress.
            progress = len(lines) - (2 if code.lstrip().startswith("raise") else 0)
            if progress > self._progress:
                self._best, self._progress = choice, progress
                self.error = str(error) if isinstance(error, CannotVerify) else located(error)
                for name in filter(self._optional.get, re.findall(r"\w+", f"{error} {code}")):
                    self._guesses[name] = self._optional[name]
            return
        finally:
            sys.settrace(earlier)
        if self._progress < sys.maxsize:
            self._best, self._progress = choice, sys.maxsize
        yield choice, result
