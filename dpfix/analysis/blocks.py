"""Cuts a module or class body into statements by their text, and parses each when it is needed."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections import defaultdict
from functools import cache, cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dpfix.analysis.scopes import Class, Scope

PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)

_CLASS_HEADER = re.compile(
    r"^class[^:]*:[ \t]*(?:#.*)?\n(?:[ \t]*(?:#.*)?\n)*(?=([ \t]+))", re.MULTILINE
)
_WORD = re.compile(r"\w+|\*")
_BINDS_ONE_NAME = re.compile(r"\s*(?:(\w+)(?: = |: [^=\n]*= )(?:[^\w\s]|\w+[(\"])|r?[\"'])")


@cache
def _statement_start(indent: str) -> re.Pattern[str]:
    return re.compile(
        rf"\n{indent}(?=[^\s#)\]}}\"'])(?!(?:else|elif|except|finally)\b)"
        r"(?:(class|def|async def)[ \t]+(\w+))?"
    )


class Block:
    """One statement, with the comments that follow it. `name` is that of a `def` or `class`."""

    def __init__(
        self, outline: Outline, start: int, end: int, keyword: str | None, name: str | None
    ):
        self._outline, self.start, self.end, self.keyword, self.name = (
            outline,
            start,
            end,
            keyword,
            name,
        )
        self._statements: list[ast.stmt] | None = None

    @property
    def text(self) -> str:
        return self._outline.scope.file.text[self.start : self.end]

    @cached_property
    def words(self) -> set[str]:
        """The names that a block without a name of its own may bind."""
        text = self.text
        is_one_statement = len(self._outline.blocks) > 1 and ";" not in text
        plain = _BINDS_ONE_NAME.match(text) if is_one_statement else None
        return {plain[1]} if plain else set(_WORD.findall(text))

    def load(self) -> list[ast.stmt]:
        """Parse the block, and add it to its scope's index."""
        if self._statements is None:
            self._statements = [self._placed(self.cls.header)] if self.cls else self._parse()
            self._outline.scope.adopt(self._statements)
        return self._statements

    def _placed(self, header: ast.ClassDef) -> ast.ClassDef:
        """Give a class, whose body is still to be parsed, the lines that it spans."""
        file = self._outline.scope.file
        ast.increment_lineno(header, file.line_at(self.start) - 1)
        header.body = []
        header.end_lineno = file.line_at(self.start + len(self.text.rstrip()))
        header.end_col_offset = len(file.line(header.end_lineno).encode())
        return header

    def _parse(self) -> list[ast.stmt]:
        scope = self._outline.scope
        above = scope.file.line_at(self.start) - 1
        try:
            body = ast.parse("if 1:" * bool(scope.outer) + "\n" * above + self.text).body
            if not scope.outer:
                return body
            (wrapper,) = body
            return wrapper.body  # type: ignore[attr-defined,no-any-return]
        except PARSE_ERRORS:
            # Either the cut fell inside a statement or the file is broken: the whole file tells.
            body, last = scope.file.whole, scope.file.line_at(self.end - 1)
            body = [s for s in body if s.lineno <= last and (s.end_lineno or 0) > above]
            return (
                [
                    s
                    for outer in body
                    for s in getattr(outer, "body", [])
                    if s.lineno <= last and s.end_lineno > above
                ]
                if scope.outer
                else body
            )

    @cached_property
    def cls(self) -> Class | None:
        """The top-level class that this block defines, known from its header alone."""
        scope = self._outline.scope
        is_top = self.keyword == "class" and not scope.outer
        header = _CLASS_HEADER.search(scope.file.text, self.start, self.end) if is_top else None
        if not header:
            return None
        try:
            (node,) = ast.parse(scope.file.text[self.start : header.end()] + " pass").body
        except PARSE_ERRORS:
            return None
        if not isinstance(node, ast.ClassDef) or node.name != self.name:
            return None
        return scope.open_class(node, self, header.end(), header[1])


class Outline:
    def __init__(self, scope: Scope, start: int, end: int, indent: str = "", *, cut: bool = True):
        self.scope, self._start, self._end = scope, start, end
        self.blocks = (cut and self._cut(indent)) or [Block(self, start, end, None, None)]
        self._starts = [block.start for block in self.blocks]

    def _cut(self, indent: str) -> list[Block]:
        text, begin, end = self.scope.file.text, self._start, self._end
        if not begin:  # The pattern starts with a line end, which the first line lacks.
            first = _statement_start(indent).match("\n" + text[:200])
        else:
            first = _statement_start(indent).match(text, begin - 1, end)
        keyword, name = first.groups() if first else (None, None)
        blocks: list[Block] = []
        quotes = [quote for quote in ('"""', "'''") if text.find(quote, begin, end) >= 0]
        scanned, inside = begin, ""
        for match in _statement_start(indent).finditer(text, begin, end):
            here = match.start() + 1
            for quote in quotes:
                if inside in ("", quote) and text.count(quote, scanned, here) % 2:
                    inside = "" if inside else quote
            scanned = here
            if inside and match[1]:
                return []  # Code in a string, or quotes that opened none: only a parser can tell.
            if inside or (keyword and not match[1] and _continues(text, here)):
                continue
            if keyword or text[begin + len(indent)] != "@":
                blocks.append(Block(self, begin, here, keyword, name))
                begin = here
            keyword, name = match.groups()
        is_open = inside and not text.count(inside, scanned, end) % 2
        return [] if is_open else [*blocks, Block(self, begin, end, keyword, name)]

    def at(self, offset: int) -> Block:
        return self.blocks[max(bisect_right(self._starts, offset) - 1, 0)]

    @cached_property
    def _by_name(self) -> dict[str | None, list[Block]]:
        found = defaultdict(list)
        for block in self.blocks:
            found[block.name].append(block)
        return found

    def binding(self, name: str) -> list[Block]:
        """The definitions of a name, then the other statements that may bind it."""
        text, by_name = self.scope.file.text, self._by_name
        others = [b for b in by_name.get(None, ()) if text.find(name, b.start, b.end) >= 0]
        return by_name.get(name, []) + [block for block in others if name in block.words]

    def load(self, mentioning: str = "") -> None:
        at = self.scope.file.find(mentioning, self._start, self._end)
        while 0 <= at < self._end:
            block = self.at(at)
            block.load()
            at = self.scope.file.find(mentioning, block.end, self._end)


def _continues(text: str, at: int) -> bool:
    """Whether a line at the margin looks like the middle of a bracket in the definition above."""
    above = text[text.rfind("\n", 0, at - 1) + 1 : at - 1]
    return "#" not in above and above.rstrip().endswith((",", "(", "[", "{", "\\"))
