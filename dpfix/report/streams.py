"""Standard output and error: colour, closed pipes, and text that cannot drive the terminal."""

import os
import re
from typing import TextIO

from dpfix.errors import UsageError
from dpfix.sources.standins import reveal

_STYLES = {"bold": 1, "dim": 2, "reverse": 7, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_UNSAFE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f]")
_COMMAND = re.compile(r"^([^\S\n]*)::", re.MULTILINE)
_REORDERING = frozenset(map(chr, (*range(0x2028, 0x202F), *range(0x2066, 0x206A))))


def printable(text: str) -> str:
    """One line of text, with control characters and those that reorder text spelled out."""
    text = reveal(text)
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if _UNSAFE.match(c) or c in _REORDERING else c for c in text)


class Stream:
    def __init__(self, file: TextIO) -> None:
        self.file = file
        self.is_terminal = file.isatty()
        self.is_capable = self.is_terminal and os.environ.get("TERM") != "dumb"
        self.has_colour = self.is_capable and not os.environ.get("NO_COLOR")

    def style(self, text: str, *styles: str) -> str:
        """Make text safe to print, and colour it. All of the user's text goes through here."""
        text = printable(text)
        if not (self.has_colour and styles and text):
            return text
        return f"\x1b[{';'.join(str(_STYLES[name]) for name in styles)}m{text}\x1b[0m"

    def line(self, text: str = "", end: str = "\n") -> None:
        """GitHub Actions obeys a line that starts with `::`, so such a file's name gets `./`."""
        self.verbatim(_COMMAND.sub(r"\1./::", text) + end)

    def verbatim(self, text: str) -> None:
        self.raw(text.encode(self.file.encoding, "backslashreplace"))

    def error(self, message: str) -> None:
        self.line(f"{self.style('error:', 'bold', 'red')} {self.style(message)}")

    def raw(self, data: bytes) -> None:
        try:
            self.file.buffer.write(data)
            self.file.buffer.flush()
        except OSError as error:
            # What is still buffered, and all that follows, goes nowhere instead of failing again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())
            if not isinstance(error, BrokenPipeError):
                raise UsageError(f"cannot write the output: {error.strerror}") from error
