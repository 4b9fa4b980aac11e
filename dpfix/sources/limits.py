"""Refusing input that is far larger or deeper than real files."""

import sys

from dpfix.errors import SourceError

CODE_MB = 5
NOTEBOOK_MB = 200
TOO_DEEP = "is nested too deeply to be analysed"

_SAFE_CHAIN = 30_000


def check_size(size: int, limit_mb: int) -> None:
    if size > limit_mb * 1_000_000:
        raise SourceError(f"is larger than the limit of {limit_mb} MB")


def check_depth(text: str) -> None:
    """Python 3.10's `ast.parse` crashes on a long enough `a + b + ...`, where later ones raise."""
    if sys.version_info >= (3, 11) or len(text) < 2 * _SAFE_CHAIN:
        return
    if sum(map(text.count, ".([+-*/%@&|^<>")) > _SAFE_CHAIN:
        import symtable

        try:
            symtable.symtable(text, "<source>", "exec")
        except RecursionError as error:
            raise SourceError(TOO_DEEP) from error
        except (SyntaxError, ValueError):
            return  # The analysis reports it.
