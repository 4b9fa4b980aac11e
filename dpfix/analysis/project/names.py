"""What a name or dotted name refers to, through imports, re-exports and plain aliases."""

import ast
import builtins
import os
import sys
from collections.abc import Callable, Iterator
from itertools import tee
from typing import Any, TypeVar

from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, Module, Scope, scope_for, scope_of
from dpfix.analysis.project.texts import Texts
from dpfix.analysis.solver import Remembering, query

Referent = Scope | ast.AST | str
"""A module, class or function of the project; a variable's binding; or an outside dotted name."""

_Found = TypeVar("_Found")
_NN_SUBMODULES = ("torch.nn.modules.", "torch.nn.parameter.", "torch.nn.parallel.")
_LONGEST_NAME = 12


class Names(Remembering):
    def __init__(self, texts: Texts, is_known: Callable[[str], bool]) -> None:
        """`is_known` tells which outside names exist, and so what `import *` brings."""
        super().__init__()
        self.texts, self._is_known = texts, is_known
        self._searches: dict[object, Iterator[Any]] = {}

    def kept(self, key: object, search: Callable[[], Iterator[_Found]]) -> Iterator[_Found]:
        """A search is kept as far as it has gone: most callers stop at the first that suits."""
        self._searches[key], found = tee(self._searches.get(key) or search())
        return found

    def dotted(self, node: ast.AST) -> str:
        """The full name of something from outside the project, such as `torch.nn.Linear`."""
        found = self.resolve(node)
        return found[0] if len(found) == 1 and isinstance(found[0], str) else ""

    @query("names")
    def resolve(self, node: ast.AST) -> Iterator[Referent]:
        """Everything that an expression may name. Nothing, if it is no name of anything static."""
        if isinstance(node, ast.Attribute):
            for owner in self.resolve(node.value):
                yield from self.member(owner, node.attr)
        elif isinstance(node, ast.Name):
            found = variables.definitions(node)
            for binding in found:
                yield from self.bound(binding)
            if not found:
                yield from (starred := self.starred(scope_of(node).module, node.id))
                if not starred and hasattr(builtins, node.id):
                    yield f"builtins.{node.id}"

    @query("names")
    def bound(self, binding: ast.AST) -> Iterator[Referent]:
        if isinstance(binding, syntax.Def | ast.ClassDef):
            yield scope_for(binding)
        elif isinstance(binding, ast.alias):
            if isinstance(syntax.parent(binding), ast.ImportFrom):
                yield from self.member(self._imported_from(binding), binding.name)
            else:
                name = binding.name if binding.asname else binding.name.partition(".")[0]
                yield self.imported(scope_of(binding).file.path, name, 0)
        else:
            value = syntax.value_of(binding)
            for option in syntax.alternatives(value) if value else [binding]:
                named = self.resolve(option) if option is not binding else ()
                is_static = named and not any(isinstance(each, ast.AST) for each in named)
                yield from named if is_static else [binding]

    @query("names")
    def member(self, owner: Referent, name: str) -> Iterator[Referent]:
        if isinstance(owner, str):
            if owner.count(".") < _LONGEST_NAME:  # `node = node.parent` in a loop has no end.
                yield _canonical(f"{owner}.{name}")
        elif isinstance(owner, Class | Module):
            found = [r for b in variables.bindings(owner, name) for r in self.bound(b)]
            if not found and isinstance(owner, Module):
                is_package = owner.file.path.endswith("__init__.py")
                found = [self.imported(owner.file.path, name, 1)] if is_package else []
                if not any(isinstance(each, Module) for each in found):
                    found = list(self.starred(owner, name)) or found
            yield from found

    @query("names")
    def starred(self, module: Module, name: str) -> Iterator[Referent]:
        """What a module gets under a name by `import *`."""
        for star in module.index.bindings["*"]:
            source = self._imported_from(star)
            if isinstance(source, str):
                yield from filter(self._is_known, [_canonical(f"{source}.{name}")])
            elif source.file.has_word(name) or "*" in source.index.bindings:
                found = [r for b in variables.bindings(source, name) for r in self.bound(b)]
                yield from found or self.starred(source, name)

    def is_from_outside(self, binding: ast.AST) -> bool:
        """Whether a binding imports something from another project. This parses no file."""
        if not isinstance(binding, ast.alias):
            return False
        if isinstance(syntax.parent(binding), ast.ImportFrom):
            return isinstance(self._imported_from(binding), str)
        return isinstance(self.bound(binding)[0], str)

    def _imported_from(self, alias: ast.AST) -> Module | str:
        statement = syntax.parent(alias)
        assert isinstance(statement, ast.ImportFrom)
        return self.imported(scope_of(alias).file.path, statement.module or "", statement.level)

    def imported(self, importer: str, name: str, level: int) -> Module | str:
        paths = self._find(os.path.dirname(importer), name, level)
        return self.texts.module(paths[0]) if paths else "." * level + name

    @query("files")
    def _find(self, folder: str, name: str, level: int) -> list[str]:
        parts = name.split(".") if name else []
        if not level and (parts[0] == "torch" or parts[0] in sys.stdlib_module_names):
            return []
        roots = [os.path.join(folder, *[".."] * (level - 1))] if level else self._roots(folder)
        bases = [os.path.normpath(os.path.join(root, *parts)) for root in roots]
        for base in bases:
            for path in (os.path.join(base, "__init__.py"), base + ".py"):
                if self.texts.exists(path):
                    return [path]
        if not level:  # A script may have put any folder of the project on `sys.path`.
            tail = os.path.join(os.sep, *parts)
            endings = (f"{tail}.py", os.path.join(tail, "__init__.py"))
            found = [p for p in self.texts.by_stem.get(parts[-1], []) if p.endswith(endings)]
            if reachable := [path for path in found if self._starts_a_name(path, len(parts))]:
                return [max(reachable, key=lambda path: len(os.path.commonpath([path, folder])))]
        return [os.path.join(base, "__init__.py") for base in bases if os.path.isdir(base)]

    def _starts_a_name(self, path: str, parts: int) -> bool:
        """Whether the folder that a dotted name would be relative to is no package."""
        for _ in range(parts + path.endswith("__init__.py")):
            path = os.path.dirname(path)
        return not self.texts.exists(os.path.join(path, "__init__.py"))

    def _roots(self, folder: str) -> list[str]:
        """Where an import is looked for. A package's own folder comes last, as a script's would."""
        above = [folder]
        while above[-1] != self.texts.root and (up := os.path.dirname(above[-1])) != above[-1]:
            above.append(up)
        if above[-1] != self.texts.root:
            return []
        is_package = [self.texts.exists(os.path.join(path, "__init__.py")) for path in above]
        if is_package[-1]:
            above.append(os.path.dirname(above[-1]))
        inside = len(is_package) - is_package[::-1].index(True) if any(is_package) else 0
        return above[inside:] + above[:inside]


def _canonical(name: str) -> str:
    """One spelling for what torch exports from several modules."""
    last = name.rpartition(".")[2]
    if last[:1].isupper() and name.startswith(_NN_SUBMODULES):
        return f"torch.nn.{last}"
    return name
