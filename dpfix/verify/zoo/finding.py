"""Which classes and factories may be models. Decided on `ast`, so nothing is imported."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dpfix.errors import SourceError
from dpfix.report import faults
from dpfix.sources.discovery import Target
from dpfix.sources.reading import read_document

_NN = "torch.nn"
"""Stands for every name from that package, among the names that are known to make a Module."""
_NO_LAYERS = {"functional", "init", "utils", "Parameter", "Buffer", "parameter", "attention"}
_TRAINING = {"backward", "step", "fit"}


class Model(NamedTuple):
    name: str
    """As reports spell it: `models/net.py:Net`."""
    path: str
    expression: str
    """What gives its class or factory, in that file."""
    is_class: bool = True


class Found(NamedTuple):
    models: list[Model]
    unread: dict[str, str]
    """By name, why a file could not be parsed."""
    parts: set[str]
    """The names that some other class mentions."""


class _Definition(NamedTuple):
    model: Model
    sources: set[str]
    """It makes a Module if one of these names does."""


def find(targets: Iterable[Target]) -> Found:
    definitions: list[_Definition] = []
    found = Found([], {}, set())
    for target in (each for each in targets if not each.is_notebook):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(read_document(target).text)
            definitions += _File(target, tree, found.parts).definitions()
        except (
            OSError,
            SourceError,
            SyntaxError,
            ValueError,
            RecursionError,
            MemoryError,
        ) as error:
            found.unread[target.name] = faults.describe(error)
    # Bare names join the files. One that is wrongly taken for a model is dropped once imported.
    known = {_NN}
    while new := {each.model.expression for each in definitions if each.sources & known} - known:
        known |= new
    models = {
        model.name: model
        for model, sources in definitions
        if sources & known and (model.is_class or not model.expression.startswith("_"))
    }
    return found._replace(models=list(models.values()))


class _File:
    def __init__(self, target: Target, tree: ast.Module, parts: set[str]) -> None:
        self._target, self._parts = target, parts
        self._statements = list(_top_level(tree))
        self._imports: dict[str, str] = {}
        for node in self._statements:
            if isinstance(node, ast.ImportFrom):
                self._imports |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
            elif isinstance(node, ast.Import):
                self._imports |= {a.asname: a.name for a in node.names if a.asname}

    def definitions(self) -> Iterator[_Definition]:
        for node in self._statements:
            if isinstance(node, ast.ClassDef):
                yield self._definition(node.name, self._of_class(node), is_class=True)
            elif isinstance(node, ast.FunctionDef):
                yield self._definition(node.name, self._of_function(node))
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                for expression, value in _entries(node):
                    if isinstance(value, ast.Lambda):
                        yield self._definition(expression, self._of_value(value.body))
                    elif isinstance(value, ast.Call) and self._name(value.func) == "partial":
                        yield self._definition(expression, self._of_value(value) - {_NN})

    def _definition(self, name: str, sources: set[str], is_class: bool = False) -> _Definition:
        model = Model(f"{self._target.name}:{name}", self._target.path, name, is_class)
        return _Definition(model, sources)

    def _name(self, node: ast.expr | None) -> str:
        """The last part of a dotted name, before any import has renamed it."""
        if isinstance(node, ast.Subscript):
            return self._name(node.value)
        if not isinstance(node, ast.Name | ast.Attribute):
            return str(node.value) if isinstance(node, ast.Constant) else ""
        first, *rest = ast.unparse(node).split(".")
        parts = [*self._imports.get(first, first).split("."), *rest]
        is_layer = parts[-1][:1].isupper() and _NO_LAYERS.isdisjoint(parts)
        return _NN if is_layer and ("nn" in parts[:2] or "ScriptModule" in parts) else parts[-1]

    def _of_class(self, node: ast.ClassDef) -> set[str]:
        sources = set(map(self._name, node.bases))
        inside = [each for statement in node.body for each in ast.walk(statement)]
        named = {getattr(each, "id", "") or getattr(each, "attr", "") for each in inside}
        self._parts |= named - {node.name} - sources
        # A base from another package shows nothing, but a `forward` on `self` does.
        has_forward = any(
            isinstance(each, ast.FunctionDef) and each.name == "forward" and _takes_self(each)
            for each in node.body
        )
        return sources | {_NN} if sources - {"object"} and has_forward else sources

    def _of_function(self, node: ast.FunctionDef) -> set[str]:
        inside = list(ast.walk(node))
        calls = (each.func for each in inside if isinstance(each, ast.Call))
        if any(isinstance(each, ast.Attribute) and each.attr in _TRAINING for each in calls):
            return set()
        if node.returns and re.fullmatch(r"None|(torch\.)?Tensor", ast.unparse(node.returns)):
            return set()
        values = [each.value for each in inside if isinstance(each, ast.Return) and each.value]
        names = set(map(_receiver, values))
        values += [
            each.value
            for each in inside
            if isinstance(each, ast.Assign | ast.AnnAssign) and each.value
            if getattr(_target(each), "id", "") in names
        ]
        return {self._name(node.returns)}.union(*map(self._of_value, values))

    def _of_value(self, node: ast.expr) -> set[str]:
        """Covers `Net()`, `Net().eval()`, `Net.small()` and `build(Net, ...)`."""
        if isinstance(node, ast.IfExp):
            return self._of_value(node.body) | self._of_value(node.orelse)
        if not isinstance(node, ast.Call):
            return set()
        names = {self._name(node.func), *map(self._name, node.args[:1])}
        if isinstance(node.func, ast.Attribute):
            names |= {self._name(node.func.value), *self._of_value(node.func.value)}
        return names


def _top_level(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.If) and "__main__" in ast.unparse(child.test):
            continue
        if isinstance(child, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _top_level(child)
        else:
            yield child


def _takes_self(function: ast.FunctionDef) -> bool:
    """An autograd Function's `forward` is static."""
    return "staticmethod" not in map(ast.unparse, function.decorator_list)


def _target(node: ast.Assign | ast.AnnAssign) -> ast.expr:
    return node.targets[0] if isinstance(node, ast.Assign) else node.target


def _receiver(node: ast.expr) -> str | None:
    """The variable in `model` or in `model.to(device)`."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return _receiver(node.func.value)
    return node.id if isinstance(node, ast.Name) else None


def _entries(node: ast.Assign | ast.AnnAssign) -> Iterator[tuple[str, ast.expr | None]]:
    """What a statement assigns, and the items of a registry: `{"small": lambda: Net(8)}`."""
    name = ast.unparse(_target(node))
    yield name, node.value
    if isinstance(node.value, ast.Dict):
        for key, value in zip(node.value.keys, node.value.values, strict=True):
            if isinstance(key, ast.Constant):
                yield f"{name}[{key.value!r}]", value
