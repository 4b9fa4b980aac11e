"""What a run has seen, as the findings that `check` also gives."""

import linecache
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

from dpfix.errors import UsageError
from dpfix.findings import Finding
from dpfix.report import faults, formats
from dpfix.report.outcomes import Outcome, Site
from dpfix.report.streams import Stream
from dpfix.sources.discovery import Target
from dpfix.sources.paths import shown
from dpfix.verify.results import OTHER, Failure


@contextmanager
def output(path: str | None, *, is_aside: bool = False) -> Iterator[Stream]:
    """Where the findings go. A file is opened at once, so that no run is wasted on a bad name.

    `is_aside` leaves stdout to a patch.
    """
    usual = sys.stderr if is_aside else sys.stdout
    try:
        file = open(path, "w", encoding="utf-8") if path else apart(usual)  # noqa: SIM115
    except OSError as error:
        raise UsageError(f"{path}: {faults.describe(error)}") from error
    with file:
        yield Stream(file)


def apart(stream: TextIO) -> TextIO:
    """A second handle on a standard stream, which a program may close or replace."""
    return open(os.dup(stream.fileno()), "w", buffering=1, encoding=stream.encoding)


def show(outcome: Outcome, output_format: str, stream: Stream) -> None:
    formats.print_findings([outcome], output_format, stream)


def outcome_of(failures: Iterable[Failure], name: str) -> Outcome:
    """`name` is the file to blame for a failure that has no line."""
    return Outcome(Target(name, name), left=tuple(_site(failure, name) for failure in failures))


def _site(failure: Failure, name: str) -> Site:
    path, line = failure.site or (name, 1)
    code = linecache.getline(path, line).rstrip()
    columns = len(code) - len(code.lstrip()) + 1, len(code) + 1
    finding = Finding(
        failure.rule or OTHER,
        line,
        columns[0],
        line,
        columns[1],
        failure.message,
        reason=failure.reason,
        advice=failure.advice,
    )
    return Site(shown(os.path.abspath(path), os.getcwd()), None, line, line, finding, (code,))
