"""`# dpfix: ignore` and `# dpfix: ignore-file` comments, with or without `[rule, ...]`."""

import ast
import re

from dpfix.analysis.project import syntax
from dpfix.analysis.project.files import File
from dpfix.errors import SourceError
from dpfix.observations import RUN_ONLY_RULES
from dpfix.settings import unknown_choice
from dpfix.transforms import RULES

_DIRECTIVE = re.compile(r"#\s*dpfix:\s*ignore(-file)?(?:\s*\[([^\]]*)\]|(?![\w\[-]))")
_WHOLE_FILE = 0
_ALL_RULES = ""
KNOWN_RULES = (*RULES, *RUN_ONLY_RULES)


class UnknownRule(SourceError):
    def __init__(self, line: int, name: str) -> None:
        self.line, self.name = line, name
        super().__init__(self.at(None, line))

    def at(self, cell: int | None, line: int) -> str:
        where = f"cell {cell}, line {line}" if cell else f"line {line}"
        return f"ignore comment at {where}: {unknown_choice('rule', self.name, KNOWN_RULES)}"


class Suppressions:
    def __init__(self, file: File) -> None:
        self._written = [
            (line, bool(match[1]), rule)
            for line, comment in (file.comments.items() if "dpfix:" in file.text else ())
            for match in _DIRECTIVE.finditer(comment)
            for rule in (match[2] or "").replace(",", " ").split() or [_ALL_RULES]
        ]
        self._marks = {(_WHOLE_FILE if whole else n, rule) for n, whole, rule in self._written}

    def checked(self) -> "Suppressions":
        """A misspelt rule would leave its line to be rewritten, so it stops the file."""
        for line, _, rule in self._written:
            if rule not in (_ALL_RULES, *KNOWN_RULES):
                raise UnknownRule(line, rule)
        return self

    def covers(self, rule: str, *lines: int) -> bool:
        marks = ((line, name) for line in (_WHOLE_FILE, *lines) for name in (rule, _ALL_RULES))
        return not self._marks.isdisjoint(marks)

    def covers_site(self, rule: str, site: ast.AST) -> bool:
        """A comment may stand on a site's own line, or at either end of its statement."""
        statement = syntax.statement_of(site)
        ends = [] if hasattr(statement, "body") else [statement.lineno, syntax.end(statement)[0]]
        return self.covers(rule, syntax.start(site)[0], *ends)
