"""Turning an exception into the cause that is printed after a file's name."""

import sys
from collections.abc import Callable

from dpfix.errors import InternalError, SourceError
from dpfix.sources.limits import TOO_DEEP
from dpfix.sources.script import Place


def describe(error: Exception, place: Callable[[int], Place] | None = None) -> str:
    if isinstance(error, SourceError):
        return str(error)
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if isinstance(error, InternalError):
        return f"internal error: {error}"
    if isinstance(error, RecursionError | MemoryError) or _says(
        error, "too many nested", "too many levels"
    ):
        return TOO_DEEP
    if isinstance(error, SyntaxError | ValueError) and _says(error, "null bytes"):
        return "holds null bytes, so it is binary or UTF-16. Python source must be UTF-8"
    if isinstance(error, SyntaxError):
        cell, line = place(error.lineno) if place and error.lineno else (None, error.lineno)
        where = (f" in cell {cell}" if cell else "") + (f" at line {line}" if line else "")
        cause = error.msg.partition(". Did you mean")[0].rstrip(".?")
        return f"syntax error{where}: {cause}. {_syntax_advice(error)}"
    return f"internal error: {type(error).__name__}: {error}"


def _syntax_advice(error: SyntaxError) -> str:
    if _says(error, "Missing parentheses in call", "leading zeros in decimal"):
        return "This looks like Python 2, which dpfix does not read"
    if _says(error, "never closed", "unexpected EOF", "unterminated triple"):
        return "The file may be truncated"
    return (
        f"If this is syntax newer than Python {sys.version_info.major}.{sys.version_info.minor}, "
        "run dpfix under the project's Python. Python 2 is not supported"
    )


def _says(error: Exception, *phrases: str) -> bool:
    return isinstance(error, SyntaxError | ValueError) and any(p in str(error) for p in phrases)
