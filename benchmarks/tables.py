"""Markdown on stdout, and progress on stderr."""

import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Row(NamedTuple):
    measure: str
    value: str
    target: str
    is_met: bool


def print_targets(title: str, rows: Sequence[Row]) -> bool:
    """Return whether every target is met."""
    cells = [(*row[:3], "yes" if row.is_met else "**no**") for row in rows]
    print_table(title, ("Measure", "Measured", "Target", "Met"), cells)
    return all(row.is_met for row in rows)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"## {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(str(cell).replace("|", "\\|") for cell in row) + " |")
    print(flush=True)


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
