"""A source file: its text, positions in it, and the scopes at those positions."""

from __future__ import annotations

import ast
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, count
from operator import add
from typing import Any

from dpfix.analysis.blocks import PARSE_ERRORS, Block
from dpfix.analysis.scopes import ModuleScope, Scope
from dpfix.findings import Span

_LAST_WORD = re.compile(r"\w+(?=\W*$)")
_SEPARATORS = str.maketrans(",.(;", "    ")
_IMPORTED = re.compile(r"import (?<!>>> import )(\([^)]*|(?:[^\n\\]+|\\\n)*)")


class File:
    def __init__(self, path: str, text: str, *, lazy: bool = True) -> None:
        self.path, self.text, self.is_lazy = path, text, lazy
        self.is_broken = False
        self._scanned = 0

    @cached_property
    def scope(self) -> ModuleScope:
        return ModuleScope(self, ast.Module([], []))

    @cached_property
    def whole(self) -> list[ast.stmt]:
        try:
            return ast.parse(self.text).body
        except PARSE_ERRORS:
            self.is_broken = True
            return []

    @property
    def blocks(self) -> list[Block]:
        return self.scope.outline.blocks

    @cached_property
    def imported(self) -> set[str]:
        """The words that follow `import` anywhere in the file."""
        return set(" ".join(_IMPORTED.findall(self.text)).translate(_SEPARATORS).split())

    @cached_property
    def names_asked_for(self) -> set[str]:
        """The attribute names that a `hasattr` or `getattr` spells out."""
        return set(re.findall(r"attr\([^\n]*?, *[\"'](\w+)[\"']", self.text))

    def has_module(self, name: str) -> bool:
        """Whether an import statement may name a module."""
        return (
            name in self.imported or f"from {name}" in self.text or f".{name} import" in self.text
        )

    def spells(self, name: str) -> bool:
        return any(self.find(quote + name + quote, 0, len(self.text)) >= 0 for quote in "\"'")

    def has_word(self, word: str) -> bool:
        return self.find(word, 0, len(self.text)) >= 0 and word in self._word_offsets

    def find(self, needle: str, start: int, end: int) -> int:
        """Like `str.find`, for text with a whole word in it. A much-searched file gets an index."""
        self._scanned += end - start
        word = _LAST_WORD.search(needle) if self._scanned > 1000 * len(self.text) else None
        if not word:
            return self.text.find(needle, start, end)
        offsets = self._word_offsets.get(word[0], [])
        for i in range(bisect_left(offsets, start + word.start()), bisect_left(offsets, end)):
            if self.text.startswith(needle, offsets[i] - word.start(), end):
                return offsets[i] - word.start()
        return -1

    def find_all(self, needle: str, start: int = 0, end: int | None = None) -> Iterator[int]:
        end = len(self.text) if end is None else end
        while (start := self.find(needle, start, end)) >= 0:
            yield start
            start += 1

    @cached_property
    def _word_offsets(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for match in re.finditer(r"\w+", self.text):
            found.setdefault(match[0], []).append(match.start())
        return found

    def block_at(self, offset: int) -> Block:
        return self.scope.outline.at(offset)

    @cached_property
    def _line_starts(self) -> Sequence[int]:
        lengths = map(len, self.text.split("\n"))
        return array("L", map(add, accumulate(lengths, initial=0), count()))

    def line_at(self, offset: int) -> int:
        if offset < 10_000:  # Imports are often all that is needed of a file.
            return self.text.count("\n", 0, offset) + 1
        return bisect_right(self._line_starts, offset)

    def line_start(self, line: int) -> int:
        return min(self._line_starts[line - 1], len(self.text))

    def line(self, number: int) -> str:
        return self.text[self.line_start(number) : self._line_starts[number] - 1]

    def offset(self, line: int, byte_column: int) -> int:
        first = self._line_starts[line - 1]
        head = self.text[first : first + byte_column]
        return first + (len(head) if head.isascii() else len(head.encode()[:byte_column].decode()))

    def span(self, node: Any) -> Span:
        return Span(
            self.offset(node.lineno, node.col_offset),
            self.offset(node.end_lineno, node.end_col_offset),
        )

    def code(self, node: ast.AST) -> str:
        return self.text[slice(*self.span(node))]

    def scope_at(self, offset: int) -> Scope:
        """The innermost function, class or module around a position."""
        scope: Scope = self.scope
        while inner := scope.inner_at(offset):
            scope = inner
        return scope

    def scopes(self) -> Iterator[Scope]:
        """Every scope in the file, which parses all of it."""
        return self.scope.walk()

    def _is_code(self, offset: int) -> bool:
        """False in a comment line or a doctest example."""
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return not line.lstrip().startswith(("#", ">>>", "... "))

    def scopes_at(self, offsets: Iterable[int]) -> Iterator[Scope]:
        """The scopes around some positions, each once, parsing only their blocks."""
        seen = set()
        for scope in map(self.scope_at, filter(self._is_code, offsets)):
            if scope not in seen:
                seen.add(scope)
                yield scope
