"""Where a file's helpers can stand in a module that it shares with its neighbours.

The file's own imports show what it can reach. One that imports no neighbour may be run directly or
loaded by its path, and so keeps its helpers to itself.
"""

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.names import Names
from dpfix.analysis.project.scopes import Module, file_of
from dpfix.analysis.solver import query
from dpfix.sources.tree import would_be_ignored

_NAME = "_replicas"
_IMPORTERS = ("import_module", "__import__", "load_module", "exec_module")
_PACKAGING = ("setup.py", "setup.cfg", "pyproject.toml")


class Home(NamedTuple):
    path: str
    spelling: str
    """The module, as the file's `from ... import` names it."""
    beside: ast.stmt
    """The import that shows it to be in reach."""


def homes(names: Names, module: Module, top: ast.stmt) -> Iterator[Home]:
    """The places that a top-level statement could import helpers from, the widest first."""
    if names.texts.root and module.file.path.endswith(".py"):
        for home in _in_reach(names, module, top):
            if not (_listers(names, os.path.dirname(home.path)) or _ignored(names, home.path)):
                yield home


def _in_reach(names: Names, module: Module, top: ast.stmt) -> Iterator[Home]:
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
        if base in folders and not (_has(base, "__init__.py") or _is_distributed(base)):
            name = _top_level_name(base, names.texts.root)
            yield Home(os.path.join(base, f"{name}.py"), name, statement)
            return


def _is_distributed(folder: str) -> bool:
    """A module at the top of a distribution would have to be listed in its packaging."""
    is_source = os.path.basename(folder) == "src"
    return _has(folder, *_PACKAGING) or (is_source and _has(os.path.dirname(folder), *_PACKAGING))


def _top_level_name(folder: str, root: str) -> str:
    """Several folders may be on `sys.path` at once, also of nested repositories."""
    outer = [each for each in Path(root).parents if (each / ".git").exists()]
    way = os.path.relpath(folder, outer[-1] if outer else root)
    return _NAME if way == "." else "_" + re.sub(r"\W", "_", way, flags=re.ASCII) + _NAME


@query("listers")
def _listers(names: Names, folder: str) -> Iterator[Module]:
    """The files that may import all that is in a folder, and expect a model in each."""
    for word in ("listdir", "scandir", "glob", "iterdir", "iter_modules", "walk_packages"):
        for module in names.texts.having(word):
            calls = module.calls_named(word) if any(map(module.file.has_word, _IMPORTERS)) else []
            yield from (module for call in calls if _may_list(call, folder))


def _may_list(call: ast.Call, folder: str) -> bool:
    """Whether a call names the folder, or starts from its own file there and names no other."""
    nodes = variables.sources(call)
    bindings = [b for node in nodes for b in variables.definitions(node) if isinstance(b, ast.Name)]
    nodes += [node for each in bindings for node in syntax.walk(variables.origin(each) or each)]
    parts = {part for node in nodes for part in (syntax.string_of(node) or "").split("/") if part}
    is_own = {"__file__", "__path__"} & set(map(syntax.last_name, nodes))
    is_below = any(part != "." and os.path.isdir(os.path.join(folder, part)) for part in parts)
    return not is_below and (
        os.path.basename(folder) in parts or bool(is_own and file_of(call).folder == folder)
    )


@query("ignored")
def _ignored(names: Names, path: str) -> list[str]:
    """A file that git ignores would be left out of the commit."""
    return [path] if would_be_ignored(path, names.texts.root) else []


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


def _reach(names: Names, folders: list[str], least: int) -> int:
    """How many dots a relative import may have, given that it may have some number."""
    for level in range(least, len(folders) + 1):
        folder = folders[level - 1]
        if _top_level_imports(names, folder):
            return level
        above = folders[level : level + 1]
        if not (_has(folder, "__init__.py") and above and _has(above[0], "__init__.py")):
            # An `__init__.py` may be a stray one, so something must show that it is imported.
            return level if above and _is_distributed(above[0]) else least
    return least


@query("top level")
def _top_level_imports(names: Names, package: str) -> Iterator[Module]:
    """A file that may import a package by its own name alone, as a script beside it does."""
    word, outer = os.path.basename(package), os.path.dirname(package)
    may_import = re.compile(
        rf"(from|import|,)[\s\\]+{re.escape(word)}\b"
    )  # It only spares parsing.
    for module in names.texts.having(word):
        is_dynamic = module.file.folder == outer and any(
            module.calls_named(name) for name in _IMPORTERS
        )
        found = []
        if may_import.search(module.file.text):
            aliases = (
                b for s in module.scopes_with(word) for bs in s.index.bindings.values() for b in bs
            )
            statements = (syntax.statement_of(b) for b in aliases if isinstance(b, ast.alias))
            found = [n for s in statements for n, level in _imported(s) if not level]
            found += [] if module.is_readable else [word]
        if is_dynamic or word in [name.partition(".")[0] for name in found]:
            yield module
            return
