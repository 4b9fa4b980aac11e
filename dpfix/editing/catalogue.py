"""The helpers in `helpers/`, as code to copy: into a user's file, or into a module of their own."""

import ast
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from dpfix.analysis.project import syntax

Helper = ast.FunctionDef | ast.ClassDef
DOCSTRING = "Helpers that let modules run on the replicas of nn.DataParallel."
"""What marks a module of helpers as one that dpfix may add to."""


@cache
def helpers() -> tuple[dict[str, tuple[Helper, str]], dict[str, str]]:
    """Each helper's tree and code, and the full name behind each name that they import."""
    functions, imports = {}, dict[str, str]()
    for path in sorted(Path(__file__).with_name("helpers").glob("*.py")):
        text = path.read_text(encoding="utf-8")
        for node in ast.parse(text).body:
            if isinstance(node, Helper):
                first, _ = min(map(syntax.start, [node, *node.decorator_list]))
                lines = text.split("\n")[first - 1 : node.end_lineno]
                functions[node.name] = node, "\n".join(lines)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                imports |= {alias.name: prefix + alias.name for alias in node.names}
    return functions, imports


def is_helper(node: ast.AST, name: str) -> bool:
    """Tells a helper from a function of the user's with the same name."""
    return isinstance(node, Helper) and _outline(node) == _outline(helpers()[0][name][0])


def _outline(function: Helper) -> tuple[str | None, list[str]]:
    parameters = function.args.args if isinstance(function, ast.FunctionDef) else []
    return ast.get_docstring(function), [parameter.arg for parameter in parameters]


def names_in(name: str, *, with_annotations: bool = True) -> list[str]:
    """The names that a helper uses, in their order."""
    nodes = list(ast.walk(helpers()[0][name][0]))
    hints = [getattr(node, field, None) for node in nodes for field in ("annotation", "returns")]
    skipped = set() if with_annotations else {n for hint in hints if hint for n in ast.walk(hint)}
    names = [node for node in nodes if isinstance(node, ast.Name) and node not in skipped]
    return [each.id for each in sorted(names, key=syntax.start)]


def needed_by(names: Iterable[str]) -> list[str]:
    """Some helpers and all that they use, in the catalogue's order."""
    functions, found = helpers()[0], list(names)
    for name in found:
        found += [used for used in names_in(name) if used in functions and used not in found]
    return [name for name in functions if name in found]


def import_of(dotted: str) -> str:
    package, _, name = dotted.rpartition(".")
    return f"from {package} import {name}" if package else f"import {name}"


def module_with(names: Iterable[str], text: str = "") -> str:
    """The text of a module of helpers, with those added that it lacks."""
    functions, imports = helpers()
    text = text or f'"""{DOCSTRING}"""\n'
    body = ast.parse(text).body
    defined = [node for node in body if isinstance(node, Helper)]
    missing = [name for name in needed_by(names) if name not in {node.name for node in defined}]
    if not missing:
        return text
    used = {imports[each] for name in missing for each in names_in(name) if each in imports}
    old = [node for node in body if isinstance(node, ast.Import | ast.ImportFrom)]
    code = {*map(ast.unparse, old), *map(import_of, used)}
    standard = sorted((each for each in code if "torch" not in each), reverse=True)
    groups = ["\n".join(standard), "\n".join(sorted(code.difference(standard)))]
    gone = {line for node in old for line in range(node.lineno, syntax.end(node)[0] + 1)}
    lines = [line for number, line in enumerate(text.split("\n"), 1) if number not in gone]
    at = syntax.end(body[0])[0]
    head = "\n\n".join(filter(None, ["\n".join(lines[:at]), *groups]))
    parts = [head, "\n".join(lines[at:]).strip("\n"), *(functions[name][1] for name in missing)]
    return "\n\n\n".join(filter(None, parts)) + "\n"
