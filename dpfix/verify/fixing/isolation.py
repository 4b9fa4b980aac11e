"""One run of a model or a program in a fresh process, on sources that are not on disk."""

import io
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.reduction import DupFd
from operator import methodcaller
from typing import Any

from dpfix.verify.records import Record
from dpfix.verify.results import CannotVerify
from dpfix.verify.shadows import remove_made
from dpfix.verify.versions import require_torch

Task = Callable[[int | None], Record]
"""Runs the user's code, and stops it after some calls if it is given a number."""
LEAST_SECONDS = 60.0
"""A rerun gets this long, or ten times what the first run took."""


class Runs:
    def __init__(self, task: Task) -> None:
        """Makes the first run, whose output passes through to stderr."""
        os.environ.setdefault("PYTHONHASHSEED", "0")  # A model may be built from a set.
        # Each run is forked from a server that has imported torch, and none of the user's code.
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["dpfix.verify.checks", "dpfix.verify.overlay"])
        self._task, began = task, time.monotonic()
        self.first = self._run({}, None, None)
        self._seconds = max(LEAST_SECONDS, 10 * (time.monotonic() - began))

    def again(self, sources: Mapping[str, bytes]) -> Record:
        return self._run(sources, self.first.calls, self._seconds)

    def _run(
        self, sources: Mapping[str, bytes], calls: int | None, seconds: float | None
    ) -> Record:
        results, pipe = self._context.Pipe(duplex=False)
        with tempfile.TemporaryDirectory(prefix="dpfix-", ignore_cleanup_errors=True) as folder:
            stdin = self.first.typed if seconds else _Stdin()
            given = self._task, calls, sources, folder, stdin, pipe
            process = self._context.Process(target=_child, args=given)
            try:
                process.start()
                if not wait([results, process.sentinel], seconds):
                    return Record(problem=f"the run was stopped after {seconds:.0f} seconds")
                if not results.poll():
                    return Record(problem=f"the run crashed, with status {process.exitcode}")
                record: Record = results.recv()
                return record
            finally:
                if process.pid:
                    with suppress(ProcessLookupError):  # The group has the program's workers too.
                        os.killpg(process.pid, signal.SIGKILL)
                    process.kill()
                    process.join()
                remove_made(folder)


class _Stdin:
    """Arrives in the new process as a descriptor of this one's stdin."""

    def __reduce__(self) -> tuple[Any, ...]:
        return (methodcaller("detach"), (DupFd(0),)) if sys.__stdin__ else (bytes, ())


class _Kept(io.RawIOBase):
    """Keeps what is read through it."""

    def __init__(self, source: io.BytesIO | io.FileIO) -> None:
        self._source, self.data = source, bytearray()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._source.readinto(buffer) or 0
        self.data += buffer[:count]
        return count


def _child(
    task: Task,
    calls: int | None,
    sources: Mapping[str, bytes],
    folder: str,
    stdin: int | bytes,
    pipe: Connection,
) -> None:
    """`stdin` is a descriptor for the first run, and for a rerun what that has read from it."""
    os.setsid()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    multiprocessing.set_start_method(None, force=True)  # The program makes its own choice.
    tempfile.tempdir = folder
    if isinstance(stdin, bytes):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    source = _Kept(io.BytesIO(stdin) if isinstance(stdin, bytes) else io.FileIO(stdin))
    sys.stdin = io.TextIOWrapper(io.BufferedReader(source))
    os.dup2(2, 1)
    try:
        require_torch("--fix")
        from dpfix.verify import overlay, randomness, substitution

        randomness.seed(0)
        with overlay.overlaid() as shadows, substitution.substituted(sources, shadows):
            _send(task(calls)._replace(typed=bytes(source.data)), pipe)
    except CannotVerify as error:
        _send(Record(problem=str(error)), pipe)


def _send(record: Record, pipe: Connection) -> None:
    """The process ends at once, so that nothing of the program outlives the overlay."""
    for stream in (sys.__stdout__, sys.__stderr__):
        with suppress(Exception):  # The program may have closed it.
            stream.flush()  # type: ignore[union-attr]
    pipe.send(record)
    os._exit(0)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os.killpg(0, signal.SIGKILL)
