"""dpfix as a library: source in, rewritten source and findings out."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from dpfix import config
from dpfix.engine import Engine
from dpfix.errors import SourceError, UsageError
from dpfix.findings import Finding
from dpfix.sources.discovery import in_memory

__all__ = ["Finding", "Result", "SourceError", "UsageError", "fix_source"]


@dataclass(frozen=True)
class Result:
    source: str
    """The source with every fix made."""
    findings: tuple[Finding, ...]
    """Every hazard, at its place in the original. The `fixable` ones are rewritten."""


def fix_source(
    source: str,
    *,
    path: str | os.PathLike[str] | None = None,
    select: Collection[str] | None = None,
    ignore: Collection[str] = (),
    entry: Collection[str] = (),
    registered_lists: Literal["by-name", "module-list"] = "by-name",
    unsafe_fixes: bool = False,
) -> Result:
    """Rewrite one module's source. Nothing is written, and `[tool.dpfix]` is not read.

    `path` says where the source lives, so that the package around it is consulted. Raises
    `SourceError` if the source cannot be processed and `UsageError` for a wrong option.
    """
    options = {
        "select": select,
        "ignore": ignore,
        "entry": entry,
        "registered-lists": registered_lists,
        "unsafe-fixes": unsafe_fixes,
    }
    settings = config.merge(options, {}, os.getcwd()).settings
    selection = in_memory(source.encode(), os.fspath(path) if path else None, "utf-8-sig")
    outcome = Engine(selection, settings, "diff").fix(selection.targets[0])
    if outcome.fault:
        raise SourceError(outcome.fault)
    rewritten = outcome.change.after.decode() if outcome.change else source
    return Result(rewritten, tuple(site.finding for site in outcome.found))
