"""A file's text, and its syntax tree, in which a function may be left to be parsed on demand."""

import ast
import os
import re
import string
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, count
from operator import add
from typing import Any

from dpfix.analysis.project.syntax import Def, start
from dpfix.findings import Span

WORD_CHARACTERS = frozenset(string.ascii_letters + string.digits + "_")
_PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
_STRING_OR_COMMENT = re.compile(
    r'#[^\n]*|"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""|"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
    r"|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''|'[^'\\\n]*(?:\\.[^'\\\n]*)*'",
    re.DOTALL,
)
_DEF = re.compile(r"def[ \t]+(\w+)")


class File:
    def __init__(self, path: str, text: str, opaque: str = "") -> None:
        """`opaque` is what the file has besides Python that can be read, such as magics."""
        self.path, self.text, self.opaque = path, text, opaque
        self.folder = os.path.dirname(path)
        self._stubs: dict[int, Span] = {}
        self._completed: set[int] = set()

    def parse(self) -> ast.Module:
        """The whole tree. Raises what `ast.parse` does."""
        return ast.parse(self.text)

    def tree(self) -> ast.Module | None:
        """The whole tree, if it can be parsed."""
        return _parse(self.text)

    def outline(self) -> ast.Module | None:
        """The tree with a stub for each function, which spares most of the parsing."""
        pieces, at, line, stubs = [], 0, 1, {}
        for span, header in _functions(self.text):
            line += self.text.count("\n", at, span.start)
            length = self.text.count("\n", *span)
            pieces += [self.text[at : span.start], header, "():0", "\n" * length]
            stubs[line] = span
            at, line = span.end, line + length
        if tree := _parse("".join([*pieces, self.text[at:]])):
            self._stubs = stubs
        return tree or self.tree()

    def extent(self, function: ast.AST) -> Span:
        return self._stubs.get(start(function)[0]) or self.span(function)

    def complete(self, function: Def) -> bool:
        """Give a stub its parameters and body. False if they cannot be parsed."""
        if function.lineno not in self._stubs or function.lineno in self._completed:
            return True
        code = self.text[slice(*self._stubs[function.lineno])]
        opening = "if 1:" if function.col_offset else ""
        tree = _parse(opening + "\n" * (function.lineno - 1) + code) or self.tree()
        for real in ast.walk(tree) if tree else ():
            if isinstance(real, Def) and real.lineno == function.lineno:
                vars(function).update(vars(real), decorator_list=function.decorator_list)
                self._completed.add(function.lineno)
                return True
        return False

    def has_word(self, word: str) -> bool:
        return find_word(self.text, word) >= 0

    @cached_property
    def comments(self) -> dict[int, str]:
        """Each comment, by its line."""
        found = (match for match in _STRING_OR_COMMENT.finditer(self.text) if match[0][0] == "#")
        return {self.line_at(match.start()): match[0] for match in found}

    def has_single_quotes(self) -> bool:
        """Whether most of its strings on one line are in single quotes."""
        found = _STRING_OR_COMMENT.findall(self.text)
        quotes = [each[0] for each in found if each[:3] not in ('"""', "'''")]
        return quotes.count("'") > quotes.count('"')

    @cached_property
    def _line_starts(self) -> list[int]:
        lengths = map(len, self.text.split("\n"))
        return list(map(add, accumulate(lengths, initial=0), count()))

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line_start(self, line: int) -> int:
        return min(self._line_starts[line - 1], len(self.text))

    def line(self, number: int) -> str:
        return self.text[self.line_start(number) : self._line_starts[number] - 1]

    def span(self, node: Any) -> Span:
        return Span(
            self._offset(node.lineno, node.col_offset),
            self._offset(node.end_lineno, node.end_col_offset),
        )

    def _offset(self, line: int, byte_column: int) -> int:
        first = self._line_starts[line - 1]
        head = self.text[first : first + byte_column]
        return first + (len(head) if head.isascii() else len(head.encode()[:byte_column].decode()))


def find_word(text: str, word: str, at: int = 0, end: int | None = None) -> int:
    """Like `str.find`, for a whole word, be it in code, a string or a comment."""
    size = len(word)
    while (at := text.find(word, at, end)) >= 0:
        if text[at + size : at + size + 1] not in WORD_CHARACTERS:
            if text[at - 1 : at] not in WORD_CHARACTERS:
                break
        at += 1
    return at


def _parse(text: str) -> ast.Module | None:
    try:
        return ast.parse(text)
    except _PARSE_ERRORS:
        return None


def _functions(text: str) -> Iterator[tuple[Span, str]]:
    """The lines of each function that is in no other, and its header up to its name."""
    if "\f" in text:  # A form feed resets the indentation.
        return
    code = _STRING_OR_COMMENT.sub(lambda m: (" " if m[0][0] == "#" else '"') * len(m[0]), text)
    at = 0
    while found := _DEF.search(code, at):
        first, at = code.rfind("\n", 0, found.start()) + 1, found.end()
        before = code[first : found.start()]
        if before.strip() in ("", "async"):
            at = _end_of_block(code, first, len(before) - len(before.lstrip()))
            yield Span(first, at), text[first : found.end()]


def _end_of_block(code: str, at: int, indent: int) -> int:
    """The next line that is indented no deeper, and continues no other."""
    depth = 0
    for line in re.compile(rf"\n(?<!\\\n)[ \t]{{0,{indent}}}\S").finditer(code, at):
        part, at = code[at : line.start()], line.start()
        depth += sum(map(part.count, "([{")) - sum(map(part.count, ")]}"))
        if depth <= 0:
            return at + 1
    return len(code)
