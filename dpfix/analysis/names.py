"""What a name or dotted name refers to, through imports, re-exports and plain aliases."""

from __future__ import annotations

import ast
import builtins
import os
import sys
from collections.abc import Iterator

from dpfix.analysis import tree, variables
from dpfix.analysis.corpus import Corpus
from dpfix.analysis.files import File
from dpfix.analysis.scopes import Class, Scope, file_of, scope_for, scope_of

Referent = Scope | ast.expr | str | None
"""A project module, class or function; a global's value; an outside dotted name; or unknown."""

_NN_SUBMODULES = ("torch.nn.modules.", "torch.nn.parameter.", "torch.nn.parallel.")


class Names:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._globals: dict[tuple[File, str], Referent] = {}
        self._modules: dict[tuple[str, str, int], File | None] = {}
        self._open: set[ast.AST] = set()

    def resolve(self, node: ast.AST, scope: Scope | None = None) -> Referent:
        """Resolve an expression. A class header's are not indexed, and come with their scope."""
        if isinstance(node, ast.Attribute):
            return self._member(self.resolve(node.value, scope), node.attr)
        if not isinstance(node, ast.Name):
            return None
        if scope is None:
            scope = file_of(node).scope
            bindings = local_definitions(node)
        else:
            while scope.outer and not scope.bindings(node.id):
                scope = scope.outer
            bindings = scope.bindings(node.id) if scope.outer else []
        return self._first(bindings) if bindings else self.lookup(scope.file, node.id)

    def dotted(self, node: ast.AST) -> str:
        """The full name of something from outside the project, such as `torch.nn.Linear`."""
        found = self.resolve(node)
        return found if isinstance(found, str) else ""

    def imported(self, file: File, name: str) -> Referent:
        """What a file imports under a name, whatever else it binds to that name."""
        blocks = file.scope.outline.binding(name)
        if all(block.name for block in blocks):
            return None
        return self._first([b for b in file.scope.bindings(name) if isinstance(b, ast.alias)])

    def lookup(self, file: File, name: str) -> Referent:
        key = (file, name)
        if key not in self._globals:
            self._globals[key] = None  # Ends import cycles.
            self._globals[key] = self._lookup(file, name)
        return self._globals[key]

    def _lookup(self, file: File, name: str) -> Referent:
        blocks = file.scope.outline.binding(name)
        if blocks and blocks[0].cls:
            return blocks[0].cls
        if bindings := file.scope.bindings(name):
            return self._first(bindings)
        outside = None
        for star in file.scope.bindings("*") if "import *" in file.text else []:
            module = self._imported_from(star)
            if isinstance(module, str):
                is_builtin = hasattr(builtins, name)
                if not is_builtin and module == "torch.nn" and name[0].isupper():
                    outside = f"{module}.{name}"
            elif module and (found := self.lookup(module.file, name)):
                return found
        return outside

    def _first(self, bindings: list[ast.AST]) -> Referent:
        """Of several bindings, as under `try: import ... except`, the first that means anything."""
        for binding in bindings:
            if binding not in self._open:
                self._open.add(binding)
                found = self.bound(binding)
                self._open.remove(binding)
                if found:
                    return found
        return None

    def bound(self, binding: ast.AST) -> Referent:
        if isinstance(binding, tree.Def | ast.ClassDef):
            return scope_for(binding)
        if isinstance(binding, ast.alias):
            if isinstance(tree.parent(binding), ast.ImportFrom):
                return self._member(self._imported_from(binding), binding.name)
            name = binding.name if binding.asname else binding.name.partition(".")[0]
            return self._module(file_of(binding), name, 0)
        value = tree.value_of(binding)
        if isinstance(value, ast.Name | ast.Attribute):
            return self.resolve(value)
        return None if tree.is_none(value) else value

    def _imported_from(self, alias: ast.AST) -> Scope | str:
        statement = tree.parent(alias)
        assert isinstance(statement, ast.ImportFrom)
        return self._module(file_of(alias), statement.module or "", statement.level)

    def _member(self, owner: Referent, name: str) -> Referent:
        if isinstance(owner, str):
            return _canonical(f"{owner}.{name}")
        if isinstance(owner, Class):
            return owner.method(name) or self._first(owner.bindings(name))
        if isinstance(owner, Scope) and not owner.outer:
            file = owner.file
            found = self.lookup(file, name)
            if not found and file.path.endswith("__init__.py"):
                return self._module(file, name, 1)
            return found
        return None

    def _module(self, importer: File, name: str, level: int) -> Scope | str:
        key = (os.path.dirname(importer.path), name, level)
        if key not in self._modules:
            self._modules[key] = self._find(*key)
        found = self._modules[key]
        return found.scope if found else "." * level + name

    def _find(self, folder: str, name: str, level: int) -> File | None:
        parts = name.split(".") if name else []
        if not level and (parts[0] == "torch" or parts[0] in sys.stdlib_module_names):
            return None
        for root in self._roots(folder, level):
            base = os.path.join(root, *parts)
            for path in (os.path.join(base, "__init__.py"), base + ".py"):
                if self._corpus.has(path) or os.path.isfile(path):
                    return self._corpus.file(path)
            if level and os.path.isdir(base):
                return self._corpus.file(os.path.join(base, "__init__.py"))
        return None

    def _roots(self, folder: str, level: int) -> Iterator[str]:
        """Where an import is looked for. A package's own folder comes last, as a script's would."""
        if level:
            yield os.path.normpath(os.path.join(folder, *[".."] * (level - 1)))
            return
        above = [folder]
        while (up := os.path.dirname(above[-1])) != above[-1]:
            above.append(up)
        packages = [path for path in above if self._corpus.has(os.path.join(path, "__init__.py"))]
        top = above.index(packages[-1]) + 1 if packages else 0
        yield from above[top : top + 3]
        yield from self._corpus.roots
        yield from above[:top]


def local_definitions(node: ast.Name) -> list[ast.AST]:
    scope: Scope | None = scope_of(node)
    while scope and scope.outer:
        if scope.bindings(node.id):
            found = variables.definitions(node)
            return [binding for binding in found if scope_of(binding).outer]
        scope = scope.outer
    return []


def _canonical(name: str) -> str:
    """One spelling for what torch exports from several modules."""
    last = name.rpartition(".")[2]
    if last[:1].isupper() and name.startswith(_NN_SUBMODULES):
        return f"torch.nn.{last}"
    return name
