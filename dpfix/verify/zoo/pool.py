"""Runs each job in a process of its own, forked from a host that has imported the job's file.

A host serves one package, or one file outside any, so a package is imported once for each core.
"""

import gc
import os
import signal
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NamedTuple, NoReturn

import torch
import torch.fx.experimental.symbolic_shapes  # Each worker's first backward would import it.

from dpfix import workers
from dpfix.sources.paths import ancestors, holds
from dpfix.verify import checks, overlay, randomness, substitution, targets
from dpfix.verify.options import Options
from dpfix.verify.simulation import SimulatedDevices
from dpfix.verify.sites import reason_for
from dpfix.verify.zoo import sandbox


class Job(NamedTuple):
    name: str
    path: str
    work: Callable[[dict[str, Any]], Any]
    """Is called with the globals of the file. It and its result are pickled."""


class Problem(NamedTuple):
    """In place of a job's result."""

    reason: str


class Pool:
    def __init__(self, options: Options, sources: Mapping[str, bytes], folder: str) -> None:
        self.options, self.sources, self.folder = options, sources, folder
        self.waiting: deque[Job] = deque()
        """Jobs may be added while the results are read."""
        self._hosts: list[_Host] = []
        self._broken: dict[str, Problem] = {}

    def results(self) -> Iterator[tuple[Job, Any]]:
        while self.waiting or self._busy():
            while self.waiting and len(self._busy()) < (self.options.jobs or workers.cores()):
                job = self.waiting.popleft()
                if job.path in self._broken:
                    yield job, self._broken[job.path]
                else:
                    self._host_for(job.path).give(job)
            if busy := self._busy():
                seconds = min(host.deadline for host in busy) - time.monotonic()
                wait([host.connection for host in busy], min(max(seconds, 0), 3600))
            for host in busy:
                if done := host.poll():
                    if host.is_importing:
                        self._broken[done[0].path] = done[1]
                    yield done

    def _busy(self) -> list["_Host"]:
        return [host for host in self._hosts if host.job]

    def _host_for(self, path: str) -> "_Host":
        self._hosts = [host for host in self._hosts if not host.connection.closed]
        idle = [host for host in self._hosts if not host.job]
        for host in idle:
            if host.package == _package(path):
                return host
        if idle:
            idle[0].stop()
        self._hosts.append(_Host(self, _package(path)))
        return self._hosts[-1]

    def stop(self) -> None:
        for host in self._hosts:
            host.stop()


@contextmanager
def started(options: Options, sources: Mapping[str, bytes]) -> Iterator[Pool]:
    """The workers see `sources` in place of the files at those paths."""
    with sandbox.scratch_folder() as folder:
        pool = Pool(options, sources, folder)
        try:
            yield pool
        finally:
            pool.stop()


@cache
def _package(path: str) -> str:
    for folder in ancestors(os.path.dirname(path)):
        if not holds(folder, "__init__.py"):
            break
        path = folder
    return path


class _Host:
    def __init__(self, pool: Pool, package: str) -> None:
        self.package, self._timeout = package, pool.options.timeout
        self.job: Job | None = None
        self.is_importing, self.deadline = False, 0.0
        self._result: list[Any] = []
        self.connection, theirs = Pipe()
        self._pid = os.fork()
        if not self._pid:
            self.connection.close()  # Otherwise a host would outlive a killed parent.
            _then_exit(lambda: _serve(pool, theirs))
        theirs.close()
        with suppress(OSError):
            os.setpgid(self._pid, self._pid)

    def give(self, job: Job) -> None:
        self.job, self.is_importing, self._result = job, True, []
        self.deadline = time.monotonic() + self._timeout
        with suppress(OSError):  # A dead host is noticed when its answer is due.
            self.connection.send(job)

    def poll(self) -> tuple[Job, Any] | None:
        """The job and its result, once it has ended."""
        try:
            while self.connection.poll():
                kind, value = self.connection.recv()
                if kind == "imported":
                    self.is_importing, self.deadline = False, time.monotonic() + self._timeout
                elif kind == "result":
                    self._result = [value]
                else:
                    return self._ended(value)
        except (EOFError, OSError):
            return self._ended(self.stop())
        if time.monotonic() < self.deadline:
            return None
        self.stop()
        return self._ended(f"took more than {self._timeout:g} s (--timeout)")

    def _ended(self, how: str) -> tuple[Job, Any]:
        job, self.job = self.job, None
        assert job
        problem = Problem(f"{'importing the file' if self.is_importing else 'its worker'} {how}")
        return job, self._result[0] if self._result else problem

    def stop(self) -> str:
        if self.connection.closed:
            return ""
        for kill in (os.killpg, os.kill):
            with suppress(OSError):
                kill(self._pid, signal.SIGKILL)
        self.connection.close()
        return _wait_for(self._pid)


def _wait_for(pid: int) -> str:
    return workers.ending(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _then_exit(work: Callable[[], object]) -> NoReturn:
    """A forked process must never return into its parent's code."""
    try:
        work()
        os._exit(0)
    finally:
        os._exit(1)


def _serve(pool: Pool, connection: Connection) -> None:
    os.setpgid(0, 0)  # Out of reach of Ctrl-C, and killed together with its worker.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # CUDA does not survive a fork.
    torch.set_num_threads(1)  # Nor does a pool of threads.
    tempfile.tempdir = pool.folder
    sandbox.enter()
    with ExitStack() as stack:
        shadows = stack.enter_context(overlay.overlaid())
        stack.enter_context(substitution.substituted(pool.sources, shadows))
        stack.enter_context(checks.two_devices(SimulatedDevices()))
        while True:
            _run(connection.recv(), pool.options, connection)


def _run(job: Job, options: Options, connection: Connection) -> None:
    def limit() -> None:
        signal.alarm(int(min(options.timeout, 1e6)) + 5)  # For when the parent has been killed.
        sandbox.limit_memory(options.memory)
        randomness.seed(0)

    def work() -> None:
        limit()
        connection.send(("result", _guarded(lambda: job.work(found), options)))

    limit()
    found = _guarded(lambda: namespace(job.path), options)
    signal.alarm(0)
    if isinstance(found, Problem):
        connection.send(("result", found))
        connection.send(("ended", ""))
        return
    connection.send(("imported", None))
    gc.freeze()  # A collection in the worker would copy every page that holds an object.
    connection.send(("ended", _wait_for(sandbox.fork() or _then_exit(work))))


def _guarded(work: Callable[[], Any], options: Options) -> Any:
    try:
        return work()
    except BaseException as error:
        reason = reason_for(error)
        if sandbox.is_out_of_memory(reason):
            reason = f"it needs more than {options.memory} MB (--memory)"
        return Problem(reason)


def namespace(path: str) -> dict[str, Any]:
    """The globals of a file, which is imported as `verify FILE.py:NAME` would."""
    found: dict[str, Any] = targets.load_model(f"{os.path.relpath(path)}:__dict__")
    return found
