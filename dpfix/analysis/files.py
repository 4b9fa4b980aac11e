"""A source file: its text, positions in it, and the scopes at those positions."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, count
from operator import add
from typing import Any

from dpfix.analysis.blocks import PARSE_ERRORS, Block, parse
from dpfix.analysis.scopes import ModuleScope, Scope
from dpfix.findings import Span

_IMPORTED = re.compile(r"import (\([^)]*|(?:[^\n\\]+|\\\n)*)")


class File:
    def __init__(self, path: str, text: str, *, lazy: bool = True) -> None:
        self.path, self.text, self.is_lazy = path, text, lazy
        self.is_broken = False
        self._words: dict[str, bool] = {}

    @cached_property
    def scope(self) -> ModuleScope:
        return ModuleScope(self, ast.Module([], []))

    @cached_property
    def whole(self) -> list[ast.stmt]:
        try:
            return parse(self.text).body
        except PARSE_ERRORS:
            self.is_broken = True
            return []

    @property
    def blocks(self) -> list[Block]:
        return self.scope.outline.blocks

    @cached_property
    def imported(self) -> str:
        """What follows the word `import` in each of the file's import statements."""
        text = self.text
        found = []
        for match in _IMPORTED.finditer(text):
            line = text[text.rfind("\n", 0, match.start()) + 1 : match.start()].lstrip()
            if not line or line.startswith("from ") or line.endswith(("; ", ": ")):
                found.append(match[1])
        return " ".join(found)

    def has_word(self, word: str) -> bool:
        if word not in self._words:
            self._words[word] = bool(re.search(rf"{word}\b(?<!\w{word})", self.text))
        return self._words[word]

    def block_at(self, offset: int) -> Block:
        return self.scope.outline.at(offset)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *map(add, accumulate(map(len, self.text.split("\n"))), count(1))]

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
