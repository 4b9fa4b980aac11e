"""A Jupyter notebook as one module, and the way back to its cells."""

import json
import re
from bisect import bisect_right
from typing import Any, NamedTuple

from dpfix.errors import SourceError
from dpfix.sources import jsonspans
from dpfix.sources.magics import Masks
from dpfix.sources.script import Place, Script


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
            sources = _python_cells(json.loads(data.decode("utf-8-sig")))
        except ValueError as error:
            raise SourceError(f"is not a valid notebook ({error})") from error
        except (AttributeError, KeyError, TypeError) as error:
            raise SourceError("is not a notebook in format 4") from error
        self._tag = "notebook"
        while any(self._tag in source for source in sources.values()):
            self._tag += "_"
        self._masks = Masks(self._tag)
        self._cells: list[_Cell] = []
        line = 1
        for position, source in sources.items():
            script = Script(source.encode(), self.encoding)
            masked = self._masks.hide(script.text)
            self._cells.append(_Cell(position, script, masked, line + 2))
            line += 2 + masked.count("\n")
        self.text = "".join(f"# {self._tag} cell\n\n{cell.masked}" for cell in self._cells)
        self.opaque = "\n".join(self._masks.hidden)

    def place(self, line: int) -> Place:
        index = bisect_right(self._cells, line, key=lambda cell: cell.first_line)
        cell = self._cells[max(index - 1, 0)]
        return Place(cell.position + 1, line - cell.first_line + 1)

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
