"""`# dpfix: ignore` and `# dpfix: ignore-file` comments, with or without `[rule, ...]`."""

from __future__ import annotations

import io
import re
import tokenize
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

_DIRECTIVE = re.compile(r"#\s*dpfix:\s*ignore(-file)?(?:\s*\[([^\]]*)\]|(?![\w\[-]))")
_WHOLE_FILE = 0
_ALL_RULES = ""


@dataclass(frozen=True)
class Suppressions:
    _marks: frozenset[tuple[int, str]]

    @staticmethod
    @lru_cache(maxsize=1)
    def of(text: str) -> Suppressions:
        marks = set()
        tokens = tokenize.generate_tokens(io.StringIO(text if "dpfix:" in text else "").readline)
        with suppress(tokenize.TokenError, SyntaxError):  # The parser reports a broken file.
            for token in tokens:
                for match in _DIRECTIVE.finditer(
                    token.string if token.type == tokenize.COMMENT else ""
                ):
                    line = _WHOLE_FILE if match[1] else token.start[0]
                    marks |= {
                        (line, rule)
                        for rule in (match[2] or "").replace(",", " ").split() or [_ALL_RULES]
                    }
        return Suppressions(frozenset(marks))

    def covers(self, rule: str, lines: Iterable[int]) -> bool:
        return any(
            (line, name) in self._marks
            for line in (_WHOLE_FILE, *lines)
            for name in (rule, _ALL_RULES)
        )
