"""Finding the user's own line among PyTorch's frames and ours."""

import inspect
import os
import sys
import textwrap
import traceback
from collections.abc import Iterable
from types import CodeType, FrameType

from dpfix.verify.results import CannotVerify, Site


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def is_framework(module_name: str) -> bool:
    """Whether the module is part of torch, dpfix, its command line or the standard library."""
    package = module_name.partition(".")[0]
    return package in ("torch", "dpfix", "typer", "click") or package in sys.stdlib_module_names


def user_site(frame: FrameType, line: int | None = None) -> Site | None:
    if is_framework(package_of(frame)):
        return None
    return Site(frame.f_code.co_filename, line or frame.f_lineno)


def innermost_site(frames: Iterable[tuple[FrameType, int]]) -> Site | None:
    """The first line of the user's among frames that are listed from the innermost."""
    return next(filter(None, (user_site(frame, line) for frame, line in frames)), None)


def error_site(error: BaseException) -> Site | None:
    """The innermost line of the user's that `error` passed through."""
    return innermost_site(reversed(list(traceback.walk_tb(error.__traceback__))))


def class_site(*instances: object) -> Site | None:
    """Where the first class of the user's among `instances` is defined, by its `forward`."""
    for instance in instances:
        for cls in type(instance).__mro__:
            code = getattr(inspect.unwrap(vars(cls).get("forward", cls)), "__code__", None)
            if code and not is_framework(cls.__module__):
                return Site(code.co_filename, code.co_firstlineno)
    return None


def classes_of(kind: type) -> tuple[tuple[str, str], ...]:
    """The file and name of a class and of its bases, as far as they are the user's."""
    found = []
    for cls in (each for each in kind.__mro__ if not is_framework(each.__module__ or "")):
        # A file that is loaded by its path need not be in `sys.modules`.
        methods = (getattr(each, "__code__", None) for each in vars(cls).values())
        paths = [code.co_filename for code in methods if isinstance(code, CodeType)]
        path = getattr(sys.modules.get(cls.__module__), "__file__", None) or next(iter(paths), "")
        found += [(os.path.realpath(path), cls.__name__)] if path else []
    return tuple(found)


def summary(error: BaseException) -> str:
    text = textwrap.shorten(str(error).strip().partition("\n")[0], 240, placeholder=" ...")
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def reason_for(error: BaseException) -> str:
    """Our own refusal as it is worded, and any other error with its place."""
    return str(error) if isinstance(error, CannotVerify) else located(error)


def located(error: BaseException) -> str:
    site = error_site(error)
    return f"{site}: {summary(error)}" if site else summary(error)
