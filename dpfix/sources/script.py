"""A Python file as plain text for the analysis, and the way back to the file's own bytes."""

import codecs
import io
import tokenize
from collections.abc import Mapping
from typing import NamedTuple

from dpfix.errors import SourceError
from dpfix.sources import standins
from dpfix.sources.limits import check_depth


class Location(NamedTuple):
    cell: int | None
    """In a notebook, the cell's position among all cells, from 1."""
    line: int


class Script:
    """`text` has no BOM, and each of its lines ends in "\\n", the last one too."""

    opaque = ""
    skipped: Mapping[int, SyntaxError] = {}

    def __init__(self, data: bytes, encoding: str | None = None) -> None:
        self.data = data
        try:
            self.encoding = encoding or _declared_encoding(data)
            # Python imports a file whose comments are in another encoding.
            text = io.TextIOWrapper(io.BytesIO(data), self.encoding, "surrogateescape").read()
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise SourceError(
                f"cannot be decoded ({error}). Save it as UTF-8, or declare its encoding in a "
                "first line such as `# coding: latin-1`"
            ) from error
        check_depth(text)
        text = text if text.endswith("\n") or not text else text + "\n"
        self.text = standins.hide(text)
        self._has_standins = self.text != text
        self._margin = ""

    def dedent(self, margin: str) -> None:
        """Take a margin off the lines of `text` that have it. `render` puts it back."""
        self._margin = margin
        self.text = "\n".join(line.removeprefix(margin) for line in self.text.split("\n"))

    def place(self, line: int) -> Location:
        return Location(None, line)

    def render(self, text: str) -> bytes:
        """The file with this text. Unchanged lines keep their bytes; others follow a neighbour."""
        from dpfix.sources.matching import LineMatcher

        bom = codecs.BOM_UTF8 if self.data.startswith(codecs.BOM_UTF8) else b""
        encoding = self.encoding.removesuffix("-sig")
        stored = self.data[len(bom) :].splitlines(keepends=True)
        endings = [_ending(line) for line in stored] or [b"\n"]
        is_open_ended = not endings[-1]
        if is_open_ended:
            endings[-1] = endings[-2] if len(endings) > 1 else b"\n"
            stored[-1] += endings[-1]

        old, new = self.text.split("\n")[:-1], text.removesuffix("\n").split("\n")
        lines: list[bytes] = []
        for change, i, i_end, j, j_end in LineMatcher(old, new).get_opcodes():
            if change == "equal":
                lines += stored[i:i_end]
                continue
            for offset, line in enumerate(new[j:j_end]):
                neighbour = max(min(i + offset, i_end - 1), 0)
                code = standins.restore(line) if self._has_standins else line
                code = code and self._margin + code
                lines.append(code.encode(encoding, "surrogateescape") + endings[neighbour])
        if is_open_ended:
            lines[-1] = lines[-1].rstrip(b"\r\n")
        return bom + b"".join(lines)


def _declared_encoding(data: bytes) -> str:
    """Unlike an import, `tokenize` refuses first lines that are not UTF-8."""
    lines = io.BytesIO(data)
    return tokenize.detect_encoding(lambda: lines.readline().decode(errors="replace").encode())[0]


def _ending(line: bytes) -> bytes:
    return line[len(line.rstrip(b"\r\n")) :]
