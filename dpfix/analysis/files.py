"""A source file, cut into top-level blocks that are parsed only when a question needs them."""

from __future__ import annotations

import ast
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

from dpfix.analysis.scopes import Class, ModuleScope, Scope
from dpfix.findings import Span

_BLOCK_START = re.compile(
    r"\n(?=[^\s#)\]}\"'])(?!(?:else|elif|except|finally)\b)"
    r"(?:(class|def|async def)[ \t]+(\w+))?"
)
_IMPORTED = re.compile(r"import (\([^)]*|(?:[^\n\\]+|\\\n)*)")
_CLASS_HEADER = re.compile(r"^class[^:]*:", re.MULTILINE)


def parse(text: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)


class Block:
    """One top-level statement, with the comments that follow it."""

    def __init__(self, file: File, start: int, end: int, keyword: str | None, name: str | None):
        self.file, self.start, self.end, self.keyword, self.name = file, start, end, keyword, name

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    @cached_property
    def statements(self) -> list[ast.stmt]:
        file = self.file
        above = file.line_at(self.start) - 1
        try:
            body = parse("\n" * above + self.text).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            # Either the cut fell inside a statement or the file is broken: the whole file tells.
            last = file.line_at(self.end - 1)
            body = [s for s in file.whole if s.lineno <= last and (s.end_lineno or 0) > above]
        file.scope.adopt(body)
        return body

    @cached_property
    def cls(self) -> Class | None:
        """The class that this block defines, known from its header without parsing its body."""
        if self.keyword != "class":
            return None
        header = _CLASS_HEADER.search(self.file.text, self.start, self.end)
        try:
            node = parse(f"{header and header[0]} pass").body[0]
        except SyntaxError:
            node = next((s for s in self.statements if isinstance(s, ast.ClassDef)), ast.Pass())
        if isinstance(node, ast.ClassDef) and node.name == self.name:
            return Class(node, self.file.scope, self)
        return None


class File:
    def __init__(self, path: str, text: str, *, lazy: bool = True) -> None:
        self.path, self.text, self._lazy = path, text, lazy
        self.is_broken = False
        self._words: dict[str, bool] = {}

    @cached_property
    def scope(self) -> ModuleScope:
        return ModuleScope(self)

    @cached_property
    def whole(self) -> list[ast.stmt]:
        try:
            return parse(self.text).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self.is_broken = True
            return []

    @cached_property
    def blocks(self) -> list[Block]:
        text = self.text
        if not self._lazy:
            return [Block(self, 0, len(text), None, None)]
        blocks = []
        begin, scanned, keyword, name = 0, 0, None, None
        quotes = [q for q in ('"""', "'''") if q in text]
        inside = ""
        for match in _BLOCK_START.finditer("\n" + text):
            here = match.start()
            for quote in quotes:
                if inside in ("", quote) and text.count(quote, scanned, here) % 2:
                    inside = "" if inside else quote
            scanned = here
            if inside:
                continue
            if here and (keyword or text[begin] != "@"):
                blocks.append(Block(self, begin, here, keyword, name))
                begin = here
            keyword, name = match.groups()
        if inside:
            return [Block(self, 0, len(text), None, None)]
        return [*blocks, Block(self, begin, len(text), keyword, name)]

    @cached_property
    def _block_starts(self) -> list[int]:
        return [block.start for block in self.blocks]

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
        return self.blocks[bisect_right(self._block_starts, offset) - 1]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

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
        self.block_at(offset).statements  # noqa: B018
        scope: Scope = self.scope
        while inner := scope.inner_at(offset):
            scope = inner
        return scope

    def scopes(self) -> Iterator[Scope]:
        """Every scope in the file, which parses all of it."""
        for block in self.blocks:
            block.statements  # noqa: B018
        return self.scope.walk()

    def scopes_at(self, offsets: Iterable[int]) -> Iterator[Scope]:
        """The scopes around some positions, each once, parsing only their blocks."""
        seen = set()
        for scope in map(self.scope_at, offsets):
            if scope not in seen:
                seen.add(scope)
                yield scope
