"""Turns edits into text.

libcst renders each template in the file's own indentation and quotes. The result is spliced into
the original text, and the user's code into the result, so that no other byte changes.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

import libcst as cst

from dpfix.findings import Edit, Fix, Span

_HOLE = re.compile(r"\b_(\d+)_\b")
_INDENTED_BODY = re.compile(r"^(?:class|def) [^\n]*:[ \t]*(?:#.*)?\n+([ \t]+)\S", re.MULTILINE)
_NOT_CODE = re.compile(r'""".*?"""|\'\'\'.*?\'\'\'|#[^\n]*', re.DOTALL)


class _Requote(cst.CSTTransformer):
    def leave_SimpleString(
        self, original_node: cst.SimpleString, updated_node: cst.SimpleString
    ) -> cst.SimpleString:
        if updated_node.quote != '"' or "'" in updated_node.value:
            return updated_node
        return updated_node.with_changes(value=f"'{updated_node.raw_value}'")


@cache
def _restyled(template: str, indent: str, single_quotes: bool) -> str:
    module = cst.parse_module(template)
    if single_quotes and '"' in template:
        module = module.visit(_Requote())
    return module.with_changes(default_indent=indent).code


class _Renderer:
    def __init__(self, text: str) -> None:
        self._text = text
        code = _NOT_CODE.sub("", text)
        body = _INDENTED_BODY.search(code)
        self._indent = body[1] if body else "    "
        self._single_quotes = code.count("'") > code.count('"')

    def splice(self, span: Span, edits: list[Edit]) -> str:
        """A span of the text with sorted edits made. Those inside another apply to its holes."""
        pieces, at, i = [], span.start, 0
        while i < len(edits):
            edit, first = edits[i], i + 1
            i = first
            while i < len(edits) and edits[i].span.start < edit.span.end:
                if edits[i].span.end > edit.span.end:
                    raise ValueError("two edits overlap")
                i += 1
            pieces += [self._text[at : edit.span.start], self._render(edit, edits[first:i])]
            at = edit.span.end
        return "".join([*pieces, self._text[at : span.end]])

    def _render(self, edit: Edit, inner: list[Edit]) -> str:
        if not edit.template.strip():
            return edit.template
        first, *rest = _restyled(edit.template, self._indent, self._single_quotes).split("\n")
        at = edit.span.start
        if first and (at == 0 or self._text[at - 1] == "\n"):
            first = edit.indent + first
        code = "\n".join([first, *(line and edit.indent + line for line in rest)])

        def fill(match: re.Match[str]) -> str:
            hole = edit.holes[int(match[1])]
            if isinstance(hole, str):
                return hole
            within = [e for e in inner if hole.start <= e.span.start and e.span.end <= hole.end]
            return self.splice(hole, within)

        return _HOLE.sub(fill, code) if edit.holes else code


def _order(edit: Edit) -> tuple[int, bool, int, bool]:
    """Insertions before replacements, the outer before the inner, and blank lines last."""
    start, end = edit.span
    return start, end > start, -end, edit.template.isspace()


def _make(text: str, edits: Iterable[Edit]) -> str:
    return _Renderer(text).splice(Span(0, len(text)), sorted(dict.fromkeys(edits), key=_order))


def apply(text: str, fixes: Iterable[Fix]) -> str:
    fixes = list(dict.fromkeys(fixes))
    support: dict[str, Edit] = {}
    for edit in sorted((edit for fix in fixes for edit in fix.support), key=_order):
        support.setdefault(edit.template, edit)
    edits = [*support.values(), *(edit for fix in fixes for edit in fix.edits)]
    result = _make(text, edits)
    orphans = {orphan for fix in fixes for orphan in fix.orphans}
    unused = [
        edit for name, edit in orphans if _count(name, result) == _count(name, text, edit.span)
    ]
    return _make(text, edits + unused) if unused else result


def _count(name: str, text: str, span: Span | None = None) -> int:
    return len(re.findall(rf"(?<![\w.]){name}\b", text[slice(*span)] if span else text))
