"""Worker processes that take chunks of a list.

The standard pools hang or give up when a worker is killed. This one loses only the item that the
worker was on. The workers share half of the memory, and one that outgrows its share is replaced,
which frees its syntax trees at once.
"""

import gc
import math
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

GROWTH_MB = 1000
"""What any worker may grow by. With less, each would spend its time on the same searches."""
_LARGEST_SHARE_MB = 3000
"""A million lines fit in this. More would only keep projects that are done with."""
_GROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")
_LONGEST_CHUNK = 64


def run(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    sizes: Sequence[int],
    jobs: int | None,
    before_fork: Callable[[], None],
    lost: Callable[[Item, str], Result],
) -> Iterator[Result]:
    """Yield a result for each item, as they come. `lost` makes one for an item whose worker died.

    `before_fork` is called only where workers inherit this process's memory.
    """
    budget = memory_mb() / 2
    jobs = jobs or max(1, int(min(cores(), budget / GROWTH_MB)))
    share_mb = min(budget / jobs, _LARGEST_SHARE_MB)
    method = multiprocessing.get_start_method(allow_none=True)
    context = multiprocessing.get_context(method or ("fork" if sys.platform == "linux" else None))
    if context.get_start_method() == "fork":
        before_fork()
    chunks = deque(_chunks(sizes, jobs))
    workers: dict[Any, _Worker] = {}
    idle: list[_Worker] = []
    try:
        while chunks or len(idle) < len(workers):
            while chunks and (idle or len(workers) < jobs):
                worker = idle.pop() if idle else _Worker(context, task, items, share_mb)
                workers[worker.connection] = worker
                worker.give(chunks.popleft())
            for connection in wait(list(workers)):
                worker = workers[connection]
                try:
                    results, is_full = worker.connection.recv()
                except (EOFError, OSError):
                    del workers[connection]
                    how = worker.stop()
                    if worker in idle:
                        idle.remove(worker)
                        continue
                    results = [lost(items[worker.current.value], how)]
                    rest = [index for index in worker.chunk if index != worker.current.value]
                else:
                    rest = worker.chunk[len(results) :]
                    if is_full:
                        workers.pop(connection).stop()
                    else:
                        idle.append(worker)
                if rest:
                    chunks.appendleft(rest)
                yield from results
    finally:
        for worker in workers.values():
            worker.process.kill()  # All at once: a large process takes a while to end.
        for worker in workers.values():
            worker.stop()


class _Worker:
    def __init__(
        self, context: Any, task: Callable[[Item], object], items: Sequence[Item], share_mb: float
    ) -> None:
        self.connection, theirs = context.Pipe()
        self.current = context.RawValue("q")
        self.chunk: list[int] = []
        arguments = (task, items, share_mb, self.current, theirs, self.connection)
        self.process = context.Process(target=_serve, args=arguments, daemon=True)
        self.process.start()
        theirs.close()

    def give(self, chunk: list[int]) -> None:
        self.chunk = chunk
        self.current.value = chunk[0]
        with suppress(OSError):  # A dead worker is noticed when its answer is due.
            self.connection.send(chunk)

    def stop(self) -> str:
        """End the process, and say how it ended."""
        self.process.kill()
        self.process.join()
        self.connection.close()
        return ending(self.process.exitcode)


def ending(code: int) -> str:
    return f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"


def _serve(
    task: Callable[[Item], object],
    items: Sequence[Item],
    share_mb: float,
    current: Any,
    connection: Connection,
    parents_end: Connection,
) -> None:
    parents_end.close()  # Otherwise a worker would outlive a killed parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.disable()
    limit = max(share_mb, _peak_mb() + GROWTH_MB)
    with suppress(EOFError, OSError):
        while True:
            results = []
            for index in connection.recv():
                current.value = index
                results.append(task(items[index]))
                if _peak_mb() >= limit:
                    break
            connection.send((results, _peak_mb() >= limit))


def _peak_mb() -> float:
    if sys.platform == "win32":
        return 0
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def _chunks(sizes: Sequence[int], jobs: int) -> Iterator[list[int]]:
    """Runs of neighbours, which share imports. They shrink so that the workers end together."""
    remaining = sum(sizes)
    chunk: list[int] = []
    weight = 0
    for index, size in enumerate(sizes):
        chunk.append(index)
        weight += size
        if weight * jobs * 4 >= remaining or len(chunk) == _LONGEST_CHUNK:
            yield chunk
            remaining -= weight
            chunk, weight = [], 0
    if chunk:
        yield chunk


def memory_mb() -> float:
    """The machine's memory, or a container's if that is less."""
    if sys.platform == "win32":
        return math.inf
    size = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):  # Without a limit it reads "max".
        size = min(size, int(_GROUP_LIMIT.read_text("ascii")))
    return size / 2**20


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
