"""Patterns in the syntax of `.gitignore`, from those files and from `exclude`."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from dpfix.sources.paths import beneath


class Patterns:
    """Patterns relative to `base`. Those that cover all of the folder `wanted` are left out."""

    def __init__(self, lines: Iterable[str], base: str, wanted: str = "") -> None:
        from pathspec import GitIgnoreSpec

        self._base = base
        self._patterns: list[Any] = []
        way_in = beneath(wanted, base)
        for line in lines:
            with suppress(ValueError):  # As in git, a malformed pattern matches nothing.
                spec = GitIgnoreSpec.from_lines([line])
                is_pattern = any(each.include is not None for each in spec.patterns)
                if is_pattern and not (way_in and spec.match_file(way_in + "/")):
                    self._patterns += GitIgnoreSpec.from_lines([_exact(line)]).patterns

    def verdict(self, path: str) -> bool | None:
        """True if ignored, False if taken back by `!`, else None. A folder ends in a separator."""
        if not (relative := beneath(path, self._base)):
            return None
        marked = relative + ("\0d" if relative.endswith("/") else "/\0f")
        return next((p.include for p in reversed(self._patterns) if p.match_file(marked)), None)


def _exact(line: str) -> str:
    """The pattern with a mark at its end, `\\0d` for folders and `\\0?` for anything.

    git matches one name at a time. Without the mark pathspec also matches all beneath a name, and
    takes `data/**` for `data` itself, so that `!data/x.py` comes too late.
    """
    sign, line = "!" * line.startswith("!"), re.sub(r"(?<!\\) +$", "", line.removeprefix("!"))
    body = line.removesuffix("/")
    anchored = re.sub(r"/\*\*$", "/**/*", body if "/" in body else f"**/{body}")
    return f"{sign}{anchored}/\0{'?' if body == line else 'd'}"


def is_ignored(path: str, layers: Sequence[Patterns]) -> bool:
    """Whether the last layer that mentions the path ignores it."""
    for layer in reversed(layers):
        if (verdict := layer.verdict(path)) is not None:
            return verdict
    return False


def gitignore(folder: str, wanted: str) -> tuple[Patterns, ...]:
    """The patterns that a folder's own files give, the weaker first."""
    lines: list[str] = []
    for name in (".git/info/exclude", ".gitignore"):
        path = os.path.join(folder, name)
        with suppress(OSError), open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            lines += [line for line in file.read().split("\n") if line and line[0] != "#"]
    return (Patterns(lines, folder, wanted),) if lines else ()
