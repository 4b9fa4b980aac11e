"""Sends Python's file calls, and torch's, to `Shadows` while a program runs."""

import builtins
import errno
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

_READ = ("stat", "lstat", "readlink", "listxattr", "getxattr")
_CHANGE = ("chmod", "chown", "utime", "truncate", "setxattr")
_WHOLE = ("open", "remove", "rename", "link", "symlink", "mkdir", "rmdir", "listdir", "scandir")
_open = io.open


class _Thread(threading.local):
    is_inside = False
    """Whether a replacement is running, whose own calls go straight to the files."""
    has_opener = False


_thread = _Thread()


@contextmanager
def overlaid() -> Iterator[Shadows]:
    with ExitStack() as stack:
        shadows = Shadows(os.path.realpath(tempfile.mkdtemp(prefix="dpfix-")))
        stack.callback(discard, shadows)
        for owner, name, replacement in list(_replacements(shadows)):
            if hasattr(owner, name):
                stack.enter_context(patch.object(owner, name, replacement))
        stack.enter_context(patch.dict(os.environ, TMPDIR=shadows.scratch))
        if numpy := sys.modules.get("numpy.lib._datasource"):  # It keeps `open` in a table.
            stack.enter_context(patch.dict(numpy._file_openers._file_openers, {None: open}))
        sys.addaudithook(partial(_refuse_stray_write, active := [shadows]))
        stack.callback(active.clear)
        yield shadows


def discard(shadows: Shadows) -> None:
    """Throw the changes away. The overlay may still be in place."""
    _Redirect(os.rmdir, shadows.discard)()


def _refuse_stray_write(active: list[Shadows], event: str, args: tuple[Any, ...]) -> None:
    """Code that has kept the real `open` must fail rather than overwrite a file."""
    if event != "open" or not active or _thread.is_inside or _thread.has_opener:
        return
    path, _, flags = args
    is_written = flags & (os.O_WRONLY | os.O_RDWR) and not isinstance(path, int)
    if is_written and _Redirect(os.stat, active[0].is_protected)(path):
        raise PermissionError(errno.EACCES, "dpfix keeps this file as it is", path)


def _replacements(shadows: Shadows) -> Iterator[tuple[Any, str, Any]]:
    calls: dict[str, Callable[..., Any]] = {name: getattr(shadows, name) for name in _WHOLE}
    calls |= {"unlink": shadows.remove, "replace": shadows.rename, "access": shadows.access}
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
    for owner, name, locate in (
        (torch._C.PyTorchFileWriter, "__init__", fresh),
        (torch._C.PyTorchFileReader, "__init__", shadows.source),
        (torch._C.ScriptModule, "save", fresh),
        (torch._C.ScriptModule, "_save_for_mobile", fresh),
        (torch._C.ScriptFunction, "save", fresh),
        (torch.profiler.profile, "export_chrome_trace", fresh),
        (torch.jit, "load", shadows.source),
        (torch, "load", shadows.source),
    ):
        yield owner, name, _with_path(getattr(owner, name), locate, int(isinstance(owner, type)))


def _with_path(real: Callable[..., Any], locate: Callable[[Any], Any], place: int) -> Any:

    def located(path: Any) -> Any:
        return _Redirect(os.fspath, locate)(path) if isinstance(path, str | os.PathLike) else path

    def call(*args: Any, **kwargs: Any) -> Any:
        if args[place:]:
            args = (*args[:place], located(args[place]), *args[place + 1 :])
        kwargs |= {key: located(kwargs[key]) for key in kwargs.keys() & {"f", "filename", "path"}}
        return real(*args, **kwargs)

    return call


class _Redirect:
    """No function, since one that a class keeps would be bound as a method."""

    def __init__(self, real: Callable[..., Any], call: Callable[..., Any]) -> None:
        self._real, self._call, self.__name__ = real, call, real.__name__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if _thread.is_inside or (args and isinstance(args[0], int)):
            return self._real(*args, **kwargs)
        if kwargs.get("opener"):  # It goes on to call `os.open`, with a name of its own choice.
            with patch.object(_thread, "has_opener", True):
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
