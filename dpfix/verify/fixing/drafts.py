"""The user's files with some fixes made, in memory."""

import ast
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from dpfix import helper_modules
from dpfix.engine import Engine
from dpfix.errors import SourceError
from dpfix.findings import Finding
from dpfix.observations import Observation, Position
from dpfix.report.outcomes import Outcome
from dpfix.sources.discovery import Target
from dpfix.sources.matching import LineMatcher
from dpfix.sources.reading import read_document
from dpfix.transforms.observed.leads import Lead

_Statements = dict[int, tuple[str, int]]


class Candidate(NamedTuple):
    """One fix, for the draft in which it was found."""

    target: Target
    findings: tuple[Finding, ...]
    leads: tuple[Lead, ...] = ()
    """Empty where the source alone gave the fix."""

    @property
    def seen(self) -> list[Observation]:
        return [each for finding in self.findings for each in finding.seen]


def candidates(found: Iterable[tuple[Target, Finding, Lead | None]]) -> list[Candidate]:
    """Findings that share their edits are one candidate."""
    alike: dict[object, Candidate] = {}
    for target, finding, lead in found:
        key = target.path, finding.fix and finding.fix.edits
        _, findings, leads = alike.get(key, Candidate(target, ()))
        alike[key] = Candidate(target, (*findings, finding), (*leads, *filter(None, [lead])))
    return list(alike.values())


class Draft:
    def __init__(
        self, engine: Engine, targets: Mapping[str, Target], changed: Mapping[str, Outcome] = {}
    ) -> None:
        """`targets` are the files that may be edited, by path. Each change starts from the disk."""
        self.targets, self.changed = targets, changed
        self.helpers = helper_modules.outcomes_for(changed.values())
        outcomes = (*changed.values(), *self.helpers)
        self.sources = {o.target.path: o.change.after for o in outcomes if o.change}
        self.engine = engine.revised(self.sources)
        self._anchors: dict[str, _Statements | None] = {}

    def target(self, path: str) -> Target:
        return self.targets[path]._replace(data=self.sources.get(path))

    def with_fixes(self, chosen: Sequence[Candidate]) -> "Draft":
        """Raises `InternalError` if they do not give a program."""
        by_file: dict[str, list[Finding]] = defaultdict(list)
        for each in chosen:
            by_file[each.target.path] += each.findings[:1] if each.leads else each.findings
        changed = dict(self.changed)
        for path, findings in by_file.items():
            change = self.engine.change(self.target(path), findings)
            if earlier := path in changed and changed[path].change:
                change = change._replace(before=earlier.before, fixed=earlier.fixed + change.fixed)
            changed[path] = Outcome(self.targets[path], change=change)
        return Draft(self.engine, self.targets, changed)

    def lines(self, path: str) -> list[str]:
        """As Python counts them: `splitlines` would also break at a form feed."""
        return io.StringIO(read_document(self.target(path)).text).readlines()

    def line_from(self, other: "Draft", path: str, line: int) -> int:
        """Where a line of another draft is in this one."""
        if self.sources.get(path) == other.sources.get(path):
            return line
        blocks = LineMatcher(other.lines(path), self.lines(path)).get_opcodes()
        for _, start, end, new_start, new_end in blocks:
            if start < line <= end:
                return max(min(new_start + line - start, new_end), 1)
        return line

    def anchor(self, position: Position) -> object:
        """A place, in terms that fixes do not shift: a function, and a statement in it."""
        if (statements := self._statements_in(position.path)) is None:
            return position[:2]
        return position.path, statements.get(position.line)

    def may_edit(self, path: str) -> bool:
        """Python also runs files that dpfix refuses to read, such as very large ones."""
        return self._statements_in(path) is not None

    def _statements_in(self, path: str) -> _Statements | None:
        if path not in self._anchors:
            self._anchors[path] = None
            if path in self.targets:
                with suppress(OSError, SourceError):
                    self._anchors[path] = _statements(read_document(self.target(path)).text)
        return self._anchors[path]


@lru_cache(maxsize=64)
def _statements(text: str) -> _Statements:
    """For each line of a function, the function's full name and the number of its statement."""
    found: _Statements = {}
    for name, function in _functions(ast.parse(text), ""):
        inside = (node for node in ast.walk(function) if isinstance(node, ast.stmt))
        for number, statement in enumerate(inside):
            lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
            found |= dict.fromkeys(lines, (name, number))
    return found


def _functions(node: ast.AST, prefix: str) -> Iterator[tuple[str, ast.AST]]:
    for inner in ast.iter_child_nodes(node):
        name = f"{prefix}.{getattr(inner, 'name', '')}"
        is_function = isinstance(inner, ast.FunctionDef)
        yield from [(name, inner)] if is_function else _functions(inner, name)
