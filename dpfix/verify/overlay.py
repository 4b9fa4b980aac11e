"""Sends Python's file calls, and torch's, to `Shadows` while a program runs."""

import builtins
import io
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import torch

from dpfix.verify.shadows import Shadows

_READ = ("stat", "lstat", "listxattr", "getxattr")
_CHANGE = ("chmod", "chown", "utime", "truncate", "setxattr")
_WHOLE = ("open", "remove", "rename", "link", "symlink", "mkdir", "rmdir", "listdir", "scandir")
_open = io.open


class _Thread(threading.local):
    is_inside = False
    """Whether a replacement is running, whose own calls go straight to the files."""


_thread = _Thread()


@contextmanager
def overlaid() -> Iterator[Shadows]:
    with tempfile.TemporaryDirectory(prefix="dpfix-") as folder, ExitStack() as stack:
        shadows = Shadows(os.path.realpath(folder))
        stack.callback(shadows.remove_folders)
        for owner, name, replacement in list(_replacements(shadows)):
            if hasattr(owner, name):
                stack.enter_context(patch.object(owner, name, replacement))
        stack.enter_context(patch.dict(os.environ, TMPDIR=shadows.scratch))
        yield shadows


def _replacements(shadows: Shadows) -> Iterator[tuple[Any, str, Any]]:
    calls: dict[str, Callable[..., Any]] = {name: getattr(shadows, name) for name in _WHOLE}
    calls |= {"unlink": shadows.remove, "replace": shadows.rename}
    for names, locate in ((_READ, shadows.source), (_CHANGE, shadows.target)):
        calls |= {n: partial(_at, locate, getattr(os, n)) for n in names if hasattr(os, n)}
    accessor = getattr(sys.modules["pathlib"], "_normal_accessor", None)  # Python 3.10
    open_file = _Redirect(_open, partial(_open_file, shadows))
    for name, call in calls.items():
        yield os, name, (redirect := _Redirect(getattr(os, name), call))
        yield accessor, name, open_file if name == "open" else redirect
    # Some modules keep `open` under another name.
    for module in (builtins, io, *map(sys.modules.get, ("tarfile", "bz2", "tokenize"))):
        for name in (name for name in dir(module) if getattr(module, name) is _open):
            yield module, name, open_file
    yield tempfile, "tempdir", shadows.scratch
    yield sys, "dont_write_bytecode", True
    yield shutil, "_use_fd_functions", False  # It would delete by descriptor, not by path.
    yield shutil, "_rmtree_impl", getattr(shutil, "_rmtree_unsafe", None)
    yield from _in_torch(shadows)


def _in_torch(shadows: Shadows) -> Iterator[tuple[Any, str, Any]]:
    """Its native code opens a file that is given by name."""
    fresh = partial(shadows.target, keeps=False)
    for owner, name, place, locate in (
        (torch.serialization, "_open_zipfile_writer", 0, fresh),
        (torch.jit._script.RecursiveScriptModule, "save", 1, fresh),
        (torch.jit, "load", 0, shadows.source),
    ):
        yield owner, name, _with_path(getattr(owner, name), place, locate)


def _with_path(real: Callable[..., Any], place: int, locate: Callable[[Any], Any]) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        if isinstance(path := next(iter(args[place:]), None), str | os.PathLike):
            args = (*args[:place], _Redirect(os.fspath, locate)(path), *args[place + 1 :])
        return real(*args, **kwargs)

    return call


class _Redirect:
    """No function, since one that a class keeps would be bound as a method."""

    def __init__(self, real: Callable[..., Any], call: Callable[..., Any]) -> None:
        self._real, self._call, self.__name__ = real, call, real.__name__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # An opener goes on to call `os.open`, with a name that it may choose itself.
        if _thread.is_inside or (args and isinstance(args[0], int)) or kwargs.get("opener"):
            return self._real(*args, **kwargs)
        _thread.is_inside = True
        try:
            return self._call(*_by_path(list(args), kwargs), **kwargs)
        finally:
            _thread.is_inside = False


def _by_path(args: list[Any], kwargs: dict[str, Any]) -> list[Any]:
    """The arguments, with each name that is relative to an open folder made a whole path."""
    for place, key in ((0, "dir_fd"), (0, "src_dir_fd"), (1, "dst_dir_fd")):
        if (descriptor := kwargs.pop(key, None)) is not None:
            args[place] = os.path.join(
                os.readlink(f"/dev/fd/{descriptor}"), os.fsdecode(args[place])
            )
    return args


def _at(locate: Callable[[Any], Any], real: Any, /, path: Any, *args: Any, **kwargs: Any) -> Any:
    return real(locate(path), *args, **kwargs)


def _open_file(shadows: Shadows, /, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
    is_read = set(mode).isdisjoint("wax+")
    if not is_read and shadows.target(file, keeps="w" not in mode) == shadows.scratch:
        return _open(file, mode, *args, **kwargs)  # A folder, for which this raises the error.
    return _open(shadows.source(file) if is_read else shadows.target(file), mode, *args, **kwargs)
