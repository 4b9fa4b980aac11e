"""A program's changes to files, kept in a temporary folder from which it can read them back.

Each method takes the place of the function of that name in `os`, which it may itself call freely.
Folders are made in place, so that native code can write into them, and are removed again if empty.
"""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from dpfix.sources.paths import beneath

_MADE = "made"


class Shadows:
    def __init__(self, folder: str) -> None:
        self.scratch, self._copies = os.path.join(folder, "tmp"), os.path.join(folder, "files")
        os.mkdir(self.scratch)
        free = (folder, "/dev", "/proc", "/sys", os.path.realpath(Path.home() / ".cache"))
        self._free = [each for each in free if not beneath(os.path.join(os.getcwd(), "x"), each)]
        self._folder = folder
        self.shadowed: set[str] = set()
        """What the program has written or deleted. A deleted file has no copy."""

    def _key(self, path: Any, *, follows: bool = True) -> str | None:
        """The one name of a file, or None where the program may do as it likes."""
        folder, name = os.path.split(os.path.abspath(os.fsdecode(path)))
        key = os.path.join(os.path.realpath(folder), name)
        if follows and key not in self.shadowed:
            key = os.path.realpath(key)
        return None if any(beneath(key, each) for each in self._free) else key

    def _copy(self, key: str) -> str:
        return os.path.join(self._copies, os.path.splitdrive(key)[1].lstrip(os.sep))

    def source(self, path: Any) -> Any:
        """Where to read a file."""
        key = self._key(path) if os.path.isdir(self._copies) else None
        if key and os.path.isfile(self._copy(key)):  # A forked worker may have written it.
            return self._copy(key)
        if key in self.shadowed:
            raise _error(errno.ENOENT, path)
        return path

    def target(self, path: Any, *, keeps: bool = True, follows: bool = True) -> Any:
        """Where to change a file. It is copied there first, with its content if it `keeps` that."""
        key = self._key(path, follows=follows)
        if not key:
            return path
        copy = self._copy(key)
        is_there = os.path.lexists(key) and not (key in self.shadowed or os.path.isfile(copy))
        if is_there and follows and not os.path.isfile(key):
            return self.scratch if os.path.isdir(key) else path  # A folder, a pipe or a device.
        if not os.path.isdir(self.source(os.path.dirname(key))):
            raise _error(errno.ENOENT, path)
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        if is_there and keeps:
            shutil.copy2(key, copy)
        elif is_there:
            Path(copy).touch()
        self.shadowed.add(key)
        return copy

    def stand_in(self, path: str, data: bytes) -> None:
        """Let a file seem to have another content. The real one is not written in any case."""
        copy = Path(self._copy(path))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(data)

    def open(self, path: Any, flags: int, *args: Any, **kwargs: Any) -> int:
        is_written = flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC)
        place = self.target(path, keeps=not flags & os.O_TRUNC) if is_written else self.source(path)
        return os.open(place, flags, *args, **kwargs)

    def remove(self, path: Any) -> None:
        if self._is_folder(path):
            raise _error(errno.EISDIR, path)
        os.remove(self.target(path, keeps=False, follows=False))

    def rename(self, src: Any, dst: Any) -> None:
        if not (self._key(src) or self._key(dst)):
            os.replace(src, dst)
        elif self._is_folder(src):
            with suppress(FileExistsError):
                self.mkdir(dst)
            for name in self.listdir(os.fsdecode(src)):
                self.rename(*(os.path.join(os.fsdecode(each), name) for each in (src, dst)))
            self.rmdir(src)
        elif self._key(src, follows=False) != self._key(dst, follows=False):
            self.link(src, dst, replaces=True)
            self.remove(src)

    def link(self, src: Any, dst: Any, *, replaces: bool = False, **options: Any) -> None:
        """A copy, since a write through a real link would change the original."""
        source, target = self.source(src), self.target(dst, keeps=False, follows=False)
        if os.path.lexists(target) and not replaces:
            raise _error(errno.EEXIST, dst)
        with suppress(FileNotFoundError):
            os.remove(target)
        shutil.copy2(source, target)

    def symlink(self, src: Any, dst: Any, *args: Any, **options: Any) -> None:
        named = os.path.abspath(os.path.join(os.path.dirname(os.fsdecode(dst)), os.fsdecode(src)))
        if not self._is_folder(named):
            os.symlink(self.target(named), self.target(dst, keeps=False, follows=False))
        elif (key := self._key(dst, follows=False)) in self.shadowed and os.path.lexists(dst):
            self.shadowed.remove(key)  # A link to a folder goes on leading where it did.
        else:
            os.symlink(src, dst)
            self._note_made(key)

    def mkdir(self, path: Any, *args: Any, **kwargs: Any) -> None:
        key = self._key(path, follows=False)
        if key in self.shadowed and os.path.isdir(key):
            self.shadowed.remove(key)
        else:
            os.mkdir(path, *args, **kwargs)
            self._note_made(key)

    def _note_made(self, key: str | None) -> None:
        """On disk, so that another process can tidy up if this one is killed."""
        with open(os.path.join(self._folder, _MADE), "ab") as journal:
            journal.write(os.fsencode(key) + b"\0" if key else b"")

    def rmdir(self, path: Any) -> None:
        if not (key := self._key(path, follows=False)):
            os.rmdir(path)
        elif self.listdir(path):
            raise _error(errno.ENOTEMPTY, path)
        else:
            os.makedirs(self._copies, exist_ok=True)
            self.shadowed.add(key)

    def listdir(self, path: Any = ".") -> list[Any]:
        return [entry.name for entry in self.scandir(path)]

    def scandir(self, path: Any = ".") -> "_Entries":
        key = self._key(path := "." if path is None else path)
        found = {os.fsdecode(entry.name): entry for entry in os.scandir(self.source(path))}
        if key and os.path.isdir(self._copies):
            found = {n: e for n, e in found.items() if os.path.join(key, n) not in self.shadowed}
            copies = os.scandir(self._copy(key)) if os.path.isdir(self._copy(key)) else ()
            found |= {entry.name: entry for entry in copies if not entry.is_dir()}
        return _Entries(iter(found.values()))

    def _is_folder(self, path: Any) -> bool:
        is_there = self._key(path, follows=False) not in self.shadowed
        return is_there and os.path.isdir(path) and not os.path.islink(path)

    def discard(self) -> None:
        remove_made(self._folder)
        shutil.rmtree(self._folder, ignore_errors=True)

    def is_protected(self, path: Any) -> bool:
        return bool(self._key(path)) and os.path.isfile(path)

    def access(self, path: Any, *args: Any, **kwargs: Any) -> bool:
        with suppress(FileNotFoundError):
            return os.access(self.source(path), *args, **kwargs)
        return False


def remove_made(folder: str) -> None:
    """Remove what a program has made in place, given its temporary folder or one above that."""
    for journal in (*Path(folder).glob(_MADE), *Path(folder).glob(f"*/{_MADE}")):
        for path in reversed(journal.read_bytes().split(b"\0")):
            with suppress(OSError):
                os.unlink(path) if os.path.islink(path) else os.rmdir(path)


class _Entries(ExitStack):
    """What `os.scandir` gives: an iterator that is also a context."""

    def __init__(self, entries: Iterator[os.DirEntry[Any]]) -> None:
        super().__init__()
        self._entries = entries

    def __iter__(self) -> "_Entries":
        return self

    def __next__(self) -> os.DirEntry[Any]:
        return next(self._entries)


def _error(code: int, path: Any) -> OSError:
    return OSError(code, os.strerror(code), path)
