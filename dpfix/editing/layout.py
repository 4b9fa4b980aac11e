"""Tidies what fixes changed, so that a file still passes black or flake8."""

import ast
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dpfix.analysis.project import syntax
from dpfix.analysis.project.files import File
from dpfix.analysis.project.scopes import name_of
from dpfix.analysis.project.texts import Texts

_FLAKE8, _BLACK = 79, 88
_SETTING = re.compile(r"^\s*(max[-_])?line[-_]length\s*=\s*(\d+)", re.MULTILINE)
_IS_FOR_A_TOOL = re.compile(r"#\s*(noqa|fmt:|type:|pylint:|dpfix:)")
_NUMBER = re.compile(r"(?<![\w.])\.?\d[\w.]*(?:(?<=[eE])[-+]\d+)?")
_SETTINGS_FILES = ("pyproject.toml", "ruff.toml", ".ruff.toml", "setup.cfg", "tox.ini", ".flake8")


class _Widths(NamedTuple):
    formatter: int
    most: int


def tidied(before: str, after: str, texts: Texts, path: str) -> str:
    """A file's rewritten text, wrapped as far as the original keeps to a width."""
    after = _without_unused_imports(before, after, partial(_may_be_imported, texts, path))
    old, new = before.split("\n"), after.split("\n")
    if not (widths := _widths(old, texts.root)) or re.search(r"#\s*fmt:\s*off", before):
        return after
    known = {"\n".join(old[first:last]) for first, last in _statements(before)}
    kept = set(old)
    for first, last in sorted(_statements(after), reverse=True):
        lines = new[first:last]
        if "\n".join(lines) not in known and not any(map(_IS_FOR_A_TOOL.search, lines)):
            is_long = any(len(line) > widths.most and line not in kept for line in lines)
            if is_long or (lines[1:] and _were_formatted(old, known, set(new), widths)):
                new[first:last] = _wrapped(lines, widths, before)
    return "\n".join(new)


def _may_be_imported(texts: Texts, path: str, name: str) -> bool:
    """Whether another file may get a name from this one."""
    stem = os.path.basename(path.removesuffix(".py").removesuffix(os.sep + "__init__"))
    others = (module.file for module in texts.having(stem) if module.file.path != path)
    return any(file.has_word(name) or re.search(r"import\s+\*", file.text) for file in others)


def _widths(lines: list[str], root: str) -> _Widths | None:
    """From the project's settings, or else from what the file keeps to."""
    paths = [Path(root, name) for name in _SETTINGS_FILES] if root else []
    texts = [path.read_text("latin-1") for path in paths if path.is_file()]
    found = {bool(is_most): int(n) for text in texts for is_most, n in _SETTING.findall(text)}
    formatter = found.get(False) or found.get(True) or _BLACK
    if not found and max(map(len, lines)) <= _FLAKE8:
        return _Widths(formatter, _FLAKE8)
    # A formatter leaves long strings and comments alone.
    longest = max((len(line) for line in lines if not {*"#'\""} & {*line}), default=0)
    most = min(formatter, found.get(True, formatter))
    return _Widths(formatter, most) if found or longest <= most else None


def _statements(text: str) -> Iterator[tuple[int, int]]:
    """The lines of each simple statement, decorator and header that has them to itself."""
    lines = text.split("\n")
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.stmt):
            yield from (
                (d.lineno - 1, syntax.end(d)[0]) for d in getattr(node, "decorator_list", [])
            )
            body = getattr(node, "body", None)
            last = body[0].lineno - 1 if body else syntax.end(node)[0]
            while body and last >= node.lineno and lines[last - 1].strip()[:1] in ("", "#", "@"):
                last -= 1
            is_first = not lines[node.lineno - 1].encode()[: node.col_offset].strip()
            if is_first and last >= node.lineno:
                yield node.lineno - 1, last


def _were_formatted(old: list[str], statements: set[str], new: set[str], widths: _Widths) -> bool:
    """Whether black would have left alone all that the fixes changed."""
    changed = [lines for each in statements if not new.issuperset(lines := each.split("\n"))]
    return bool(changed) and all(_formatted(each, widths.formatter) == each for each in changed)


def _wrapped(lines: list[str], widths: _Widths, original: str) -> list[str]:
    """As black has it. If that is too wide, a trailing comma can make it keep more lines."""
    wide = _formatted(lines, widths.formatter)
    if max(map(len, wide)) <= widths.most:
        return wide
    narrow = _formatted(lines, widths.most)
    for at in range(len(narrow) - 2, 0, -1):
        if narrow[at + 1].lstrip()[:1] in ")]}" and not narrow[at].endswith(","):
            trial = [*narrow[:at], narrow[at] + ",", *narrow[at + 1 :]]
            if _tree(trial) == _tree(lines) and _formatted(trial, widths.formatter) == trial:
                return trial
    # Both cannot be had. A file seldom keeps to black by chance, but often to a width.
    is_black = _black(original, widths.formatter) == original
    return wide if is_black else narrow


def _standalone(lines: list[str]) -> tuple[str, str, str]:
    """A statement's indentation, and what must stand above and below it for it to parse."""
    code = lines[0].lstrip()
    above = "if 1:\n    pass\n" if re.match(r"elif\b", code) else ""
    below = "\ndef f():\n    pass" if code.startswith("@") else ""
    is_header = re.search(r":\s*(#.*)?$", lines[-1])
    return lines[0][: -len(code)], above, "\n    pass" if is_header and not below else below


def _source(lines: list[str]) -> str:
    margin, above, below = _standalone(lines)
    return above + "\n".join(line.removeprefix(margin) for line in lines) + below + "\n"


def _tree(lines: list[str]) -> str | None:
    try:
        return ast.dump(ast.parse(_source(lines)))
    except SyntaxError:
        return None


def _black(code: str, width: int) -> str:
    import black  # It is slow to import, and seldom needed.
    from black.mode import TargetVersion

    mode = black.Mode({TargetVersion.PY38}, width, string_normalization=False)
    try:
        return black.format_str(code, mode=mode)
    except ValueError:  # It cannot parse everything.
        return code


def _formatted(lines: list[str], width: int) -> list[str]:

    margin, above, below = _standalone(lines)
    has_text_block = any(mark in line for line in lines for mark in ('"""', "'''"))
    if "\t" in margin or has_text_block or not _tree(lines):
        return lines
    text = _black(_source(lines), width - len(margin))
    numbers = iter(_NUMBER.findall(_source(lines)))  # Black would respell them.
    text = _NUMBER.sub(lambda number: next(numbers, number[0]), text)
    found = text.removeprefix(above).removesuffix(below + "\n").split("\n")
    found = [margin + line if line else line for line in found]
    return found if _tree(found) == _tree(lines) else lines


def _without_unused_imports(before: str, after: str, is_needed: Callable[[str], bool]) -> str:
    """Drop the names that only replaced code imported, as a linter would want."""
    file, tree = File("", after), ast.parse(after)
    old, new = (
        {n.id for n in ast.walk(t) if isinstance(n, ast.Name)} for t in (ast.parse(before), tree)
    )
    if old <= new:
        return after
    # A name may also stand in a string or a comment that a type checker reads.
    docstring = ast.get_docstring(tree, clean=False)
    texts = [text for text in map(syntax.string_of, ast.walk(tree)) if text and text != docstring]
    texts += [each for each in file.comments.values() if re.match(r"#\s*type:", each)]
    gone, lines = old - new - set(re.findall(r"\w+", " ".join(texts))), after.split("\n")
    for node in (each for each in tree.body[::-1] if isinstance(each, ast.ImportFrom)):
        kept = [n for n in node.names if name_of(n) not in gone or is_needed(name_of(n))]
        first, last = node.lineno - 1, syntax.end(node)[0]
        if len(kept) == len(node.names) or ";" in "".join(lines[first:last]):
            continue
        if not kept and node.module != "typing":  # Importing the module may have effects.
            lines[first] += "  # noqa: F401" * (not lines[first].endswith("\\"))
            continue
        code = [ast.unparse(ast.ImportFrom(node.module, kept, node.level))] if kept else []
        code += [
            file.comments[line] for line in range(first + 1, last + 1) if line in file.comments
        ]
        is_gap = not code and not lines[last] and not (first and lines[first - 1])
        lines[first : last + is_gap] = code
    return "\n".join(lines)
