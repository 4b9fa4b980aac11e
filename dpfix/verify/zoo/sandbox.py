"""What a worker may not do: print, use the network, start a process, or outgrow its memory."""

import errno
import os
import resource
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

from dpfix.verify.shadows import remove_made

_NETWORK = {
    f"socket.{name}"
    for name in ("connect", "bind", "sendto", "sendmsg", "getaddrinfo", "getnameinfo")
} | {"socket.gethostbyname", "socket.gethostbyaddr", "urllib.Request"}
_PROCESSES = {"subprocess.Popen"} | {
    f"os.{name}" for name in ("system", "exec", "spawn", "posix_spawn", "fork", "forkpty")
}
_allowed: set[str] = set()


class Offline(RuntimeError):
    """No OSError, which a download would answer by waiting and trying again."""


@contextmanager
def scratch_folder() -> Iterator[str]:
    """For the workers. Those that are killed cannot remove the folders that they have made."""
    with TemporaryDirectory(prefix="dpfix-", ignore_cleanup_errors=True) as folder:
        try:
            yield folder
        finally:
            remove_made(folder)


def enter() -> None:
    """Confine this process, and those forked from it, for good."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    sys.stdout = sys.stderr = open(nowhere, "w", errors="replace")  # noqa: SIM115
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event in _NETWORK:
            raise Offline("dpfix lets no model use the network")
        if event in _PROCESSES and event not in _allowed:
            _refuse_process()

    sys.addaudithook(audit)
    # `multiprocessing` starts a fresh interpreter with this, which raises no audit event.
    vars(__import__("_posixsubprocess"))["fork_exec"] = _refuse_process


def _refuse_process(*args: object) -> NoReturn:
    raise PermissionError(errno.EPERM, "dpfix lets no model start a process")


def fork() -> int:
    _allowed.add("os.fork")
    try:
        return os.fork()
    finally:
        _allowed.clear()


def limit_memory(megabytes: int) -> None:
    """From now on, the process may allocate that much more."""
    with suppress(OSError, ValueError):  # Only Linux tells, and enforces, the size of the data.
        pages = int(Path("/proc/self/statm").read_text().split()[5])
        limit = pages * resource.getpagesize() + megabytes * 2**20
        resource.setrlimit(
            resource.RLIMIT_DATA, (limit, resource.getrlimit(resource.RLIMIT_DATA)[1])
        )


def is_out_of_memory(message: str) -> bool:
    signs = ("MemoryError", "allocate memory", "bad_alloc", "can't start new thread")
    return any(sign in message for sign in signs)
