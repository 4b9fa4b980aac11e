"""`# dpfix: ignore` and `# dpfix: ignore-file` comments, with or without `[rule, ...]`."""

import ast
import re

from dpfix.analysis.project import syntax
from dpfix.analysis.project.files import File

_DIRECTIVE = re.compile(r"#\s*dpfix:\s*ignore(-file)?(?:\s*\[([^\]]*)\]|(?![\w\[-]))")
_WHOLE_FILE = 0
_ALL_RULES = ""


class Suppressions:
    def __init__(self, file: File) -> None:
        self._marks = {
            (_WHOLE_FILE if match[1] else line, rule)
            for line, comment in (file.comments.items() if "dpfix:" in file.text else ())
            for match in _DIRECTIVE.finditer(comment)
            for rule in (match[2] or "").replace(",", " ").split() or [_ALL_RULES]
        }

    def covers(self, rule: str, *lines: int) -> bool:
        marks = ((line, name) for line in (_WHOLE_FILE, *lines) for name in (rule, _ALL_RULES))
        return not self._marks.isdisjoint(marks)

    def covers_site(self, rule: str, site: ast.AST) -> bool:
        """A comment may stand on a site's own line, or at either end of its statement."""
        statement = syntax.statement_of(site)
        ends = [] if hasattr(statement, "body") else [statement.lineno, syntax.end(statement)[0]]
        return self.covers(rule, syntax.start(site)[0], *ends)
