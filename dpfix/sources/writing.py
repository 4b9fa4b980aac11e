"""Replacing a file so that it is always either as it was or fully rewritten."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from dpfix.errors import SourceError
from dpfix.sources.reading import CHANGED


def replace(path: str, before: bytes | None, after: bytes) -> None:
    """Put `after` in the file at the resolved `path`, provided that it still holds `before`.

    None stands for a file that is not there yet.
    """
    status = None if before is None else os.stat(path)
    # The mode counts for root too, and a rename would get past it for anyone.
    if status and not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise SourceError("the file is read-only. Make it writable and run dpfix again")
    temporary = os.path.join(os.path.dirname(path), f".dpfix-{os.urandom(6).hex()}.tmp")
    mode = 0o600 if status else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(after)
            file.flush()
            os.fsync(file.fileno())
        if status:
            _inherit(temporary, status)
        if (Path(path).read_bytes() if status or os.path.lexists(path) else None) != before:
            raise SourceError(CHANGED)
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def is_written(path: str, data: bytes) -> bool:
    try:
        return Path(path).read_bytes() == data
    except OSError:
        return False


def _inherit(path: str, status: os.stat_result) -> None:
    if hasattr(os, "chown"):
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):  # Only root may give a file away.
                os.chown(path, owner, group)
    os.chmod(path, stat.S_IMODE(status.st_mode))
