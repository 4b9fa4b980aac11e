"""Patterns in the syntax of `.gitignore`, from those files and from `exclude`."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from dpfix.sources.paths import ancestors, beneath, repository


class Patterns:
    """Patterns relative to `base`, for use on a walk that starts at `root`."""

    def __init__(self, lines: Iterable[str], base: str, root: str) -> None:
        from pathspec import GitIgnoreSpec

        self._base = base
        way_in = beneath(root, base)
        kept: list[Any] = []
        for line in lines:
            try:
                spec = GitIgnoreSpec.from_lines([line])
            except ValueError:
                continue  # As in git, a malformed pattern matches nothing.
            # A folder that was asked for is walked even where a pattern covers all of it.
            if not (way_in and spec.match_file(way_in + "/")):
                kept.extend(spec.patterns)
        self._spec = GitIgnoreSpec(kept)

    def verdict(self, path: str) -> bool | None:
        """True if ignored, False if taken back by `!`, else None. A folder ends in a separator."""
        relative = beneath(path, self._base)
        return self._spec.check_file(relative).include if relative else None


def is_ignored(path: str, layers: Sequence[Patterns]) -> bool:
    """Whether the last layer that mentions the path ignores it."""
    for layer in reversed(layers):
        if (verdict := layer.verdict(path)) is not None:
            return verdict
    return False


def gitignore(folder: str, root: str) -> tuple[Patterns, ...]:
    """The folder's own `.gitignore`, if it has one with any patterns."""
    try:
        path = os.path.join(folder, ".gitignore")
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            lines = [line for line in file.read().split("\n") if line and line[0] != "#"]
    except OSError:
        return ()
    return (Patterns(lines, folder, root),) if lines else ()


def inherited(root: str) -> tuple[Patterns, ...]:
    """The `.gitignore` files above `root`, up to its repository or the working directory."""
    top = repository(root) or os.getcwd()
    above = [folder for folder in ancestors(root) if folder == top or beneath(folder, top)]
    return tuple(layer for folder in reversed(above[1:]) for layer in gitignore(folder, root))
