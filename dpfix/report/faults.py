"""Turning an exception into the cause that is printed after a file's name."""

import re
import sys
import traceback
from collections.abc import Callable

from dpfix.errors import InternalError, SourceError
from dpfix.sources.limits import TOO_DEEP
from dpfix.sources.reading import Document
from dpfix.sources.script import Location

_PYTHON_2 = re.compile(
    r"""^[^#'"]*(
        \b(print|exec)[ ]+[\w'"] | \bur['"] | \b\d+L\b | <> | `.+`
      | \braise[ ]+[\w.]+[ ]*, | \bexcept[ ]+([\w.]+|\(.*\))[ ]*,[ ]*[a-z]\w*[ ]*:
    )""",
    re.VERBOSE,
)


def describe(error: Exception, place: Callable[[int], Location] | None = None) -> str:
    if isinstance(error, SourceError):
        return str(error)
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if isinstance(error, InternalError):
        return f"internal error: {error}"
    if isinstance(error, MemoryError):
        return _memory_fault(error)
    if isinstance(error, RecursionError) or _says(error, "too many nested", "too many levels"):
        return TOO_DEEP
    if isinstance(error, SyntaxError | ValueError) and _says(error, "null bytes"):
        return "holds null bytes, so it is binary or UTF-16. Python source must be UTF-8"
    if isinstance(error, SyntaxError):
        cell, line = place(error.lineno) if place and error.lineno else (None, error.lineno)
        where = (f" in cell {cell}" if cell else "") + (f" at line {line}" if line else "")
        if _says(error, "character U+10FF"):  # The stand-in for a byte.
            return f"cannot be decoded{where}. Save it as UTF-8, or declare its encoding"
        cause = error.msg.partition(". Did you mean")[0].rstrip(".?")
        return f"syntax error{where}: {cause}. {_syntax_advice(error)}"
    return f"internal error: {type(error).__name__}: {error}"


def skipped_cells(document: Document) -> tuple[str, ...]:
    return tuple(f"cell {n}:{error.lineno}: {error.msg}" for n, error in document.skipped.items())


def _memory_fault(error: MemoryError) -> str:
    """Python's parser raises this for deep nesting too, and says so only from 3.12."""
    if "too complex" in str(error):
        return TOO_DEEP
    fault = "dpfix ran out of memory on this file. Free some, or lower --jobs"
    modules = [
        frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)
    ]
    if sys.version_info < (3, 12) and modules[-1:] in (["ast"], ["symtable"]):
        return f"{fault}. This Python's parser reports extreme nesting in the same way"
    return fault


def _syntax_advice(error: SyntaxError) -> str:
    if isinstance(error, TabError):
        return "Only Python 2 allows that. Indent with spaces alone"
    if isinstance(error, IndentationError):
        return "Correct the indentation"
    if _says(error, "invalid non-printable character", "invalid character"):
        return "No Python takes that character there. Retype or delete it"
    signs = ("Missing parentheses in call", "leading zeros in", "parameters cannot be parenthes")
    if _says(error, *signs) or _PYTHON_2.match(error.text or ""):
        return "This looks like Python 2, which dpfix does not read"
    if _says(error, "never closed", "unexpected EOF", "unterminated triple"):
        return "The file may be truncated"
    return (
        f"If this is syntax newer than Python {sys.version_info.major}.{sys.version_info.minor}, "
        "run dpfix under the project's Python. Python 2 is not supported"
    )


def _says(error: Exception, *phrases: str) -> bool:
    return isinstance(error, SyntaxError | ValueError) and any(p in str(error) for p in phrases)
