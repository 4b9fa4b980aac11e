"""A progress bar that appears on a terminal once a run has proved long."""

import time
from collections.abc import Iterator
from typing import TypeVar

from dpfix.report.streams import Stream

Item = TypeVar("Item")

DELAY = 0.5
_REFRESH = 0.1


def tracked(
    items: Iterator[Item], total: int, stream: Stream, title: str = "Analysing"
) -> list[Item]:
    done: list[Item] = []
    due = time.monotonic() + DELAY
    for item in items:
        done.append(item)
        if stream.is_capable and time.monotonic() >= due and len(done) < total:
            _finish_with_bar(items, done, total, stream, title)
    return done


def _finish_with_bar(
    items: Iterator[Item], done: list[Item], total: int, stream: Stream, title: str
) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    # No refresh thread: a worker may be forked while the bar is up.
    with Progress(
        title,
        BarColumn(),
        MofNCompleteColumn(),
        console=Console(file=stream.file),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=total, completed=len(done))
        due = 0.0
        for item in items:
            done.append(item)
            if time.monotonic() >= due:
                bar.update(task, completed=len(done), refresh=True)
                due = time.monotonic() + _REFRESH
