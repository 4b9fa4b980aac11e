"""Where a file's helpers can stand in a module that it shares with its neighbours.

The file's own imports show what it can reach. One that imports no neighbour may be run directly or
loaded by its path, and so keeps its helpers to itself.
"""

import ast
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.project import syntax
from dpfix.analysis.project.names import Names
from dpfix.analysis.project.scopes import Module
from dpfix.analysis.solver import query

_NAME = "_data_parallel"
_PACKAGING = ("setup.py", "setup.cfg", "pyproject.toml")


class Home(NamedTuple):
    path: str
    spelling: str
    """The module, as the file's `from ... import` names it."""
    beside: ast.stmt
    """The import that shows it to be in reach."""


def homes(names: Names, module: Module, top: ast.stmt) -> Iterator[Home]:
    """The places that a top-level statement could import helpers from, the widest first."""
    if not (names.texts.root and module.file.path.endswith(".py")):
        return
    above = module.node.body[: module.node.body.index(top)]
    imports = [(s, name, level) for s in above for name, level in _imported(s)]
    folders = _folders_above(module.file.folder, names.texts.root)
    if relative := [(s, level) for s, _, level in imports if 0 < level <= len(folders)]:
        for level in range(_reach(names, folders, max(n for _, n in relative)), 0, -1):
            path = os.path.join(folders[level - 1], f"{_NAME}.py")
            yield Home(path, "." * level + _NAME, relative[0][0])
        return
    found = [(s, name, _base_of(names, module, name)) for s, name, level in imports if not level]
    for statement, name, base in found:
        if base and (package := os.path.join(base, name.partition(".")[0])) in folders:
            for folder in folders[folders.index(package) :: -1]:
                dotted = os.path.relpath(os.path.join(folder, _NAME), base).split(os.sep)
                if all(part.isidentifier() for part in dotted):
                    yield Home(os.path.join(folder, f"{_NAME}.py"), ".".join(dotted), statement)
            return
    for statement, _, base in found:
        # A module at the top of a distribution would have to be listed in its packaging.
        if base in folders and not _has(base, "__init__.py", *_PACKAGING):
            # Several such folders may be on `sys.path` at once, so each has a name of its own.
            word = re.sub(r"\W", "_", os.path.basename(base), flags=re.ASCII)
            name = _NAME if base == names.texts.root else f"_{word}{_NAME}"
            yield Home(os.path.join(base, f"{name}.py"), name, statement)
            return


def _imported(statement: ast.stmt) -> list[tuple[str, int]]:
    if isinstance(statement, ast.ImportFrom):
        return [(statement.module or "", statement.level)]
    return [(each.name, 0) for each in statement.names] if isinstance(statement, ast.Import) else []


def _folders_above(folder: str, root: str) -> list[str]:
    found = [folder]
    while found[-1] != root and os.path.dirname(found[-1]) != found[-1]:
        found.append(os.path.dirname(found[-1]))
    return found if found[-1] == root else []


def _has(folder: str, *names: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in names)


def _base_of(names: Names, importer: Module, name: str) -> str:
    """The folder on `sys.path` in which an absolute import finds a file of the project."""
    found = names.imported(importer.file.path, name, 0)
    if not isinstance(found, Module) or found is importer or not os.path.isfile(found.file.path):
        return ""
    base = found.file.path.removesuffix(".py").removesuffix(os.sep + "__init__")
    for _ in name.split("."):
        base = os.path.dirname(base)
    # Inside a package, `import timm` means the library and not a `timm.py` beside the file.
    return "" if base != names.texts.root and _has(base, "__init__.py") else base


def _reach(names: Names, folders: list[str], level: int) -> int:
    """How many dots a relative import may have, given that it may have some number."""
    while level < len(folders) and all(
        _has(f, "__init__.py") for f in folders[level - 1 : level + 1]
    ):
        # A repository's own `__init__.py` seldom makes it a package that anything imports.
        if folders[level] == names.texts.root or _top_level_imports(names, folders[level - 1]):
            break
        level += 1
    return level


@query("top level")
def _top_level_imports(names: Names, package: str) -> Iterator[Module]:
    """A file that may import a package by its own name alone, as a script beside it does."""
    word, outer = os.path.basename(package), os.path.dirname(package)
    may_import = re.compile(
        rf"(from|import|,)[\s\\]+{re.escape(word)}\b"
    )  # It only spares parsing.
    for module in names.texts.having(word):
        is_dynamic = module.file.folder == outer and any(
            module.calls_named(name) for name in ("import_module", "__import__")
        )
        found = []
        if may_import.search(module.file.text):
            aliases = (
                b for s in module.scopes_with(word) for bs in s.index.bindings.values() for b in bs
            )
            statements = (syntax.statement_of(b) for b in aliases if isinstance(b, ast.alias))
            found = [n for s in statements for n, level in _imported(s) if not level]
            found += [] if module.file.is_readable else [word]
        if is_dynamic or word in [name.partition(".")[0] for name in found]:
            yield module
            return
