"""A Jupyter notebook as one module, and the way back to its cells."""

import json
import re
from bisect import bisect_right
from collections.abc import Mapping
from typing import Any, NamedTuple

from dpfix.errors import SourceError
from dpfix.sources import jsonspans
from dpfix.sources.magics import Masks, is_python
from dpfix.sources.script import Location, Script

_MARGIN = re.compile(r"^[ \t]*(?=[^\s#%!])", re.MULTILINE)
"""The indentation of a line of Python."""


class _Cell(NamedTuple):
    position: int
    script: Script
    masked: str
    first_line: int


class Notebook:
    """`text` is the code cells, each under a marker comment and a blank line."""

    encoding = "utf-8"

    def __init__(self, data: bytes) -> None:
        self.data = data
        try:
            notebook = json.loads(data.decode("utf-8-sig"))
            sources, is_python_2 = _python_cells(notebook), _is_python_2(notebook)
        except ValueError as error:
            raise SourceError(f"is not a valid notebook ({error})") from error
        except (AttributeError, KeyError, TypeError) as error:
            raise SourceError("is not a notebook in format 4") from error
        self._tag = "notebook"
        while any(self._tag in source for source in sources.values()):
            self._tag += "_"
        self._masks = Masks(self._tag)
        self._cells: list[_Cell] = []
        line, skipped, unread = 1, {}, []
        for position, source in sources.items():
            script = Script(source.encode(), self.encoding)
            masked = self._masked(script) if is_python(source) else None
            if isinstance(masked, str):
                self._cells.append(_Cell(position, script, masked, line + 2))
                line += 2 + masked.count("\n")
                continue
            if masked and is_python_2:
                raise SourceError("is a Python 2 notebook, which dpfix does not read")
            if masked:
                skipped[position + 1] = masked
            unread.append(script.text)
        self.skipped: Mapping[int, SyntaxError] = skipped
        self.text = "".join(f"# {self._tag} cell\n\n{cell.masked}" for cell in self._cells)
        self.opaque = "\n".join(self._masks.hidden + unread)

    def _masked(self, script: Script) -> str | SyntaxError:
        masked = self._masks.hide(script.text)
        if isinstance(masked, IndentationError) and (margin := _MARGIN.search(script.text)):
            script.dedent(margin[0])  # IPython runs a cell that is indented as a whole.
            return self._masks.hide(script.text)
        return masked

    def place(self, line: int) -> Location:
        index = bisect_right(self._cells, line, key=lambda cell: cell.first_line)
        cell = self._cells[max(index - 1, 0)]
        return Location(cell.position + 1, line - cell.first_line + 1)

    def render(self, text: str) -> bytes:
        """The file with this text. Only the `source` of changed cells differs."""
        before, *parts = re.split(rf"^# {self._tag} cell\n\n?", text, flags=re.MULTILINE)
        parts[0] = before + parts[0]
        stored = self.data.decode()
        cells = jsonspans.member(stored, stored.index("{"), "cells")
        spans = list(jsonspans.items(stored, cells.start))
        for cell, part in reversed(list(zip(self._cells, parts, strict=True))):
            if part != cell.masked:
                source = cell.script.render(self._masks.restore(part)).decode()
                start, end = jsonspans.member(stored, spans[cell.position].start, "source")
                stored = stored[:start] + _spelled_like(stored[start:end], source) + stored[end:]
        return stored.encode()


def _python_cells(notebook: Any) -> dict[int, str]:
    metadata = notebook.get("metadata", {})
    language = metadata.get("language_info", {}).get("name")
    language = language or metadata.get("kernelspec", {}).get("language", "python")
    return {
        position: "".join(cell["source"])
        for position, cell in enumerate(notebook["cells"])
        if cell["cell_type"] == "code" and "python" in language.lower()
    }


def _is_python_2(notebook: Any) -> bool:
    version = notebook.get("metadata", {}).get("language_info", {}).get("version")
    return str(version).startswith("2.")


def _spelled_like(old: str, source: str) -> str:
    """JSON for a cell's source, in the layout and with the escapes of its old JSON."""
    escape = old.isascii()
    if not old.startswith("["):
        return json.dumps(source, ensure_ascii=escape)
    spans = list(jsonspans.items(old, 0))
    spellings = {json.loads(old[start:end]): old[start:end] for start, end in spans}
    opening, closing = old[: spans[0].start], old[spans[-1].end :]
    comma = old[spans[0].end : spans[1].start] if len(spans) > 1 else "," + opening[1:]
    lines = re.findall(r".*\n|.+", source)
    spelled = (spellings.get(line) or json.dumps(line, ensure_ascii=escape) for line in lines)
    return opening + comma.join(spelled) + closing
