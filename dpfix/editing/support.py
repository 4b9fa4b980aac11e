"""The imports and helpers that rewritten code relies on. It never imports dpfix."""

from __future__ import annotations

import ast
import builtins
import os
import sys

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Scope, scope_of
from dpfix.editing import catalogue, edits
from dpfix.editing import operations as op
from dpfix.editing.homes import Home, homes
from dpfix.findings import Edit


class NameTaken(Exception):
    """The file uses a name that the new code needs for something else."""


def check_unbound(name: str, site: ast.AST) -> None:
    """New code may use a builtin only where the file has no variable of that name."""
    if variables.visible(name, site):
        raise NameTaken(name)


class Support:
    """Collects what the new code at one site needs at the top level of its file."""

    def __init__(self, facts: Facts, site: ast.AST) -> None:
        self._names, self._site, self._module = facts.names, site, scope_of(site).module
        self._top, self._folder = edits.top_level(site), facts.settings.folder
        self._added: set[str] = set()
        self.edits: list[Edit] = []

    def helper(self, name: str) -> str:
        """Make sure that a helper is imported or defined above the site."""
        if name not in self._added and not self._has_helper(name):
            shared = (
                home
                for home in homes(self._names, self._module, self._top)
                if self._may_use(home, name)
            )
            if home := next(shared, None):
                self.edits.append(
                    edits.insert_above(home.beside, op.Import(home.spelling, (name,), home.path))
                )
            else:
                self._define(name)
        return name

    def _may_use(self, home: Home, name: str) -> bool:
        """A module may be made or changed only in a folder that the user has named."""
        texts, needs = self._names.texts, catalogue.needed_by([name])
        may_write = bool(self._folder) and home.path.startswith(os.path.join(self._folder, ""))
        if not texts.exists(home.path):
            return may_write and not os.path.lexists(home.path.removesuffix(".py"))
        file = texts.module(home.path).file
        tree = file.tree() or ast.Module([], [])
        defined = {node.name: node for node in tree.body if isinstance(node, catalogue.Helper)}
        if ast.get_docstring(tree) != catalogue.DOCSTRING or file is self._module.file:
            return False
        return all(catalogue.is_helper(defined[n], n) if n in defined else may_write for n in needs)

    def _define(self, name: str) -> None:
        """Copy a helper into the file, with all that it uses."""
        functions, imports = catalogue.helpers()
        self._added.add(name)
        margins = edits.indentation(self._top)
        insert = op.Insert(functions[name][1], margins, (0, 2), True, self._is_typed())
        self.edits.append(edits.insert_above(self._top, insert))
        for used in catalogue.names_in(name, with_annotations=self._is_typed()):
            if used in functions and used not in self._added and not self._has_helper(used):
                self._define(used)
            elif used in imports:
                self._import(used, imports[used])
            elif hasattr(builtins, used):
                self._check_means(used, f"builtins.{used}")

    def _has_helper(self, name: str) -> bool:
        found = [*variables.bindings(self._module, name), *variables.visible(name, self._site)]
        for each in found:
            made = [
                scope
                for scope in self._names.bound(each)
                if isinstance(scope, Scope) and scope.index
            ]
            if not (made and all(catalogue.is_helper(scope.node, name) for scope in made)):
                raise NameTaken(name)
        return any(syntax.start(each) < syntax.start(self._top) for each in found)

    def _is_typed(self) -> bool:
        """Whether the functions around the site have annotations, which a checker may insist on."""
        functions = [node for node in ast.walk(self._top) if isinstance(node, syntax.Def)]
        return bool(functions) and all(function.returns for function in functions)

    def spell(self, dotted: str) -> str:
        """How the site can write a name such as `torch.nn.ModuleList`. It may add an import."""
        parts = dotted.split(".")
        for length in range(len(parts), 0, -1):
            for name in sorted(self._module.index.bindings):
                if self._is_imported(variables.visible(name, self._site), ".".join(parts[:length])):
                    return ".".join([name, *parts[length:]])
        check_unbound(parts[-2], self._site)  # `nn` or `torch`
        self._import(parts[-2], ".".join(parts[:-1]))
        return ".".join(parts[-2:])

    def _check_means(self, name: str, dotted: str) -> None:
        """At the top level a name must be unbound, also by `import *`, or else this import."""
        found = [
            each
            for binding in variables.bindings(self._module, name)
            for each in self._names.bound(binding)
        ]
        if not {*found, *self._names.starred(self._module, name)} <= {dotted}:
            raise NameTaken(name)

    def _is_imported(self, bindings: list[ast.AST], dotted: str) -> bool:
        """Whether a name is always this import by the time that the site's statement runs."""
        for each in bindings:
            if not (isinstance(each, ast.alias) and {*self._names.bound(each)} <= {dotted}):
                return False
        imports = map(syntax.parent, bindings)
        return any(edits.top_level(s) is s and syntax.is_before(s, self._top) for s in imports)

    def _imports_torch(self, statement: ast.AST) -> bool:
        aliases = ast.iter_child_nodes(statement)
        return any(str(each).startswith("torch") for a in aliases for each in self._names.bound(a))

    def _import(self, name: str, dotted: str) -> None:
        self._check_means(name, dotted)
        if self._is_imported(variables.bindings(self._module, name), dotted):
            return

        body = self._module.node.body
        above = [s for s in body[: body.index(self._top)] if _is_import(s)]
        torch_imports = [statement for statement in above if self._imports_torch(statement)]
        is_standard = dotted.partition(".")[0] in sys.stdlib_module_names
        # Code before torch's own import may set the environment up for it.
        before = (above if is_standard else torch_imports)[:1] or [self._top]
        blank_lines = (0, 0 if _is_import(before[0]) else 2)
        insert = op.Insert(catalogue.import_of(dotted), op.Indentation("", ""), blank_lines, True)
        self.edits.insert(0, edits.insert_above(before[0], insert))


def _is_import(statement: ast.stmt) -> bool:
    is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
    return isinstance(statement, ast.Import | ast.ImportFrom) and not is_future
