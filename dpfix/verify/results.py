"""What a verification found, as data and as text."""

import linecache
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dpfix.observations import Observation, Position
from dpfix.report.error_table import CAUSES
from dpfix.report.streams import printable

OTHER = "replica-error"
"""What a failure goes by in a list of findings, if no rule covers it."""
_ADVICE = {name: cause.remedy for name, cause in CAUSES.items()}


class CannotVerify(Exception):
    """The model could not be run, so nothing is known about its replicas."""


class Site(NamedTuple):
    path: str
    line: int

    def __str__(self) -> str:
        path, here = Path(self.path), Path.cwd()
        return f"{path.relative_to(here) if path.is_relative_to(here) else path}:{self.line}"


@dataclass(frozen=True)
class Failure:
    message: str
    site: Site | None = None
    rule: str | None = None
    """The dpfix rule that covers it, if one does."""
    attribute: str | None = None
    """Its path from the model, such as `backbone.lateral_convs[0]`."""
    seen: tuple[Observation, ...] = field(default=(), compare=False, repr=False)
    """What a fix can start from: one for each place where it showed."""
    reason: str = field(default="", compare=False, repr=False)
    """Why `--fix` left it."""
    remedy: str = field(default="", compare=False, repr=False)
    """More exact advice than its rule has."""

    def observed(self, **details: Any) -> "Failure":
        """The same, with an observation that has its rule, message and line."""
        site = self.site and Position(os.path.realpath(self.site.path), self.site.line)
        known = self.seen[0] if self.seen else Observation()
        seen = known._replace(rule=self.rule or OTHER, message=self.message, site=site, **details)
        return replace(self, seen=(seen,))

    @property
    def advice(self) -> str:
        return self.remedy or _ADVICE.get(self.rule or "", "")

    def lines(self) -> Iterator[str]:
        yield ": ".join(str(part) for part in (self.site, self.rule, self.message) if part)
        if self.site and (code := linecache.getline(*self.site).strip()):
            yield f"    {code}"


@dataclass(frozen=True)
class Check:
    name: str
    failures: tuple[Failure, ...] = ()
    skipped: str = ""
    """Why the check was not made."""

    @property
    def status(self) -> Literal["passed", "failed", "skipped"]:
        return "failed" if self.failures else "skipped" if self.skipped else "passed"


@dataclass(frozen=True)
class Report:
    devices: str
    """What the model ran on."""
    checks: tuple[Check, ...]
    notes: tuple[str, ...] = ()
    """What works, but may surprise."""

    @property
    def failures(self) -> tuple[Failure, ...]:
        """Each failure once, however many checks it broke."""
        failures = (failure for check in self.checks for failure in check.failures)
        return tuple(merged(failures, lambda failure: failure.attribute or failure))

    @property
    def passed(self) -> bool:
        return not self.failures

    def __str__(self) -> str:
        lines = [f"Ran on {self.devices}.", ""]
        for check in self.checks:
            reason = f" ({check.skipped})" if check.skipped else ""
            lines.append(f"  {'FAILED' if check.failures else check.status:8}{check.name}{reason}")
        alike: dict[object, list[Failure]] = {}
        for failure in self.failures:
            key = (failure.site, failure.rule) if failure.attribute else failure
            alike.setdefault(key, []).append(failure)
        for first, *others in alike.values():
            lines += ["", *first.lines()]
            if others:
                lines.append(f"    likewise {listed([str(each.attribute) for each in others])}")
            lines += [f"    to do: {first.advice}"] if first.advice else []
        return "\n".join(map(printable, [*lines, "", *self.conclusion()]))

    def conclusion(self) -> Iterator[str]:
        yield from (f"note: {note}" for note in self.notes)
        yield "The model replicates." if self.passed else "The model does not replicate."


def merged(failures: Iterable[Failure], key: Callable[[Failure], object]) -> list[Failure]:
    """The first failure with each key, which takes over what was seen of the others."""
    found: dict[object, Failure] = {}
    for failure in failures:
        first = found.setdefault(key(failure), failure)
        found[key(failure)] = replace(first, seen=tuple(dict.fromkeys(first.seen + failure.seen)))
    return list(found.values())


def listed(names: Sequence[str], limit: int = 3) -> str:
    shown = ", ".join(f"`{name}`" for name in names[:limit])
    return f"{shown} and {len(names) - limit} more" if len(names) > limit else shown
