"""The imports and helpers that rewritten code relies on. It never imports dpfix."""

from __future__ import annotations

import ast
import builtins
import sys
from functools import cache
from pathlib import Path

from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.names import Names
from dpfix.analysis.project.scopes import name_of, scope_of
from dpfix.editing import edits
from dpfix.editing import operations as op
from dpfix.findings import Edit

Helper = ast.FunctionDef | ast.ClassDef


class NameTaken(Exception):
    """The file uses a name that the new code needs for something else."""


def check_unbound(name: str, site: ast.AST) -> None:
    """New code may use a builtin only where the file has no variable of that name."""
    if variables.visible(name, site):
        raise NameTaken(name)


@cache
def _helpers() -> tuple[dict[str, tuple[Helper, str]], dict[str, str]]:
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


class Support:
    """Collects what the new code at one site needs at the top level of its file."""

    def __init__(self, names: Names, site: ast.AST) -> None:
        self._names, self._site, self._module = names, site, scope_of(site).module
        self._top = edits.top_level(site)
        self._added: set[str] = set()
        self.edits: list[Edit] = []

    def helper(self, name: str) -> str:
        """Make sure that a helper, and all that it uses, is defined above the site."""
        functions, imports = _helpers()
        node, code = functions[name]
        if name in self._added or self._has_helper(name, node):
            return name
        self._added.add(name)
        insert = op.Insert(code, edits.indentation(self._top), (0, 2), True, self._is_typed())
        self.edits.append(edits.insert_above(self._top, insert))
        for used in _names_in(node, with_annotations=self._is_typed()):
            if used in functions:
                self.helper(used)
            elif used in imports:
                self._import(used, imports[used])
            elif hasattr(builtins, used):
                self._check_means(used, f"builtins.{used}")
        return name

    def _has_helper(self, name: str, helper: Helper) -> bool:
        found = [*variables.bindings(self._module, name), *variables.visible(name, self._site)]
        for each in found:
            if not isinstance(each, Helper) or _outline(each) != _outline(helper):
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
        package = dotted.rpartition(".")[0]
        code = f"from {package} import {name}" if package else f"import {name}"
        body = self._module.node.body
        above = [s for s in body[: body.index(self._top)] if _is_import(s)]
        torch_imports = [statement for statement in above if self._imports_torch(statement)]
        is_standard = dotted.partition(".")[0] in sys.stdlib_module_names
        # Code before torch's own import may set the environment up for it.
        before = (above if is_standard else torch_imports)[:1] or [self._top]
        insert = op.Insert(code, op.Indentation("", ""), is_shared=True)
        self.edits.insert(0, edits.insert_above(before[0], insert))


def _is_import(statement: ast.stmt) -> bool:
    is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
    return isinstance(statement, ast.Import | ast.ImportFrom) and not is_future


def _outline(function: Helper) -> tuple[str | None, list[str]]:
    """What tells a helper from a function of the user's with the same name."""
    parameters = function.args.args if isinstance(function, ast.FunctionDef) else []
    return ast.get_docstring(function), [parameter.arg for parameter in parameters]


def _names_in(function: Helper, *, with_annotations: bool) -> list[str]:
    hints = [getattr(n, f, None) for n in ast.walk(function) for f in ("annotation", "returns")]
    skipped = set() if with_annotations else {n for hint in hints if hint for n in ast.walk(hint)}
    names = [n for n in ast.walk(function) if isinstance(n, ast.Name) and n not in skipped]
    return [name_of(name) for name in sorted(names, key=syntax.start)]
