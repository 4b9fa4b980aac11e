"""The arguments and inputs that the user supplies, in `[tool.dpfix]` or in a Python file."""

import os
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from dpfix import config
from dpfix.errors import UsageError
from dpfix.verify import targets
from dpfix.verify.replicas import Call
from dpfix.verify.results import CannotVerify
from dpfix.verify.zoo.finding import Model
from dpfix.verify.zoo.pool import namespace

Table = Mapping[str, Mapping[str, Any]]
"""By name or pattern, the keys of a recipe."""


class InFile(NamedTuple):
    """A value of the Python file, which only a worker may load."""

    path: str
    pattern: str
    key: str


def read_file(path: str, names: dict[str, Any]) -> Table:
    """In a worker, where `names` are the globals of the file."""
    try:
        table = config.checked_models(names.get("MODELS"), "MODELS")
    except UsageError as error:
        raise CannotVerify(str(error)) from error
    return {
        pattern: {
            key: InFile(path, pattern, key) if key in ("arguments", "inputs") else value
            for key, value in recipe.items()
        }
        for pattern, recipe in table.items()
    }


def recipe_for(model: Model, tables: Sequence[Table]) -> dict[str, Any]:
    """Each key comes from the first entry that has it. Exact names go before patterns."""
    parts = model.path.split(os.sep)
    names = [f"{'/'.join(parts[start:])}:{model.expression}" for start in range(len(parts))]
    names.append(model.expression)
    entries = [entry for table in tables for entry in table.items()]
    found = [recipe for pattern, recipe in entries if pattern in names]
    for pattern, recipe in entries:
        if any(fnmatchcase(name, pattern) for name in (names if ":" in pattern else names[-1:])):
            found.append(recipe)
    return {key: value for recipe in reversed(found) for key, value in recipe.items()}


def supplied(value: Any, *, has_shapes: bool = False) -> Call:
    """A list holds arguments, a table keyword arguments, and a function returns either."""
    if isinstance(value, InFile):
        value = namespace(value.path)["MODELS"][value.pattern][value.key]
        value = value() if callable(value) else value
    value = _with_tensors(value) if has_shapes else value
    if isinstance(value, Mapping):
        return Call((), dict(value))
    return Call(tuple(value) if type(value) in (tuple, list) else (value,), {})


def _with_tensors(value: Any) -> Any:
    if type(value) is dict:
        return {key: _with_tensors(item) for key, item in value.items()}
    if type(value) in (tuple, list):
        return type(value)(map(_with_tensors, value))
    is_shape = isinstance(value, str) and value[:1].isdigit()
    return targets.random_inputs([value]).args[0] if is_shape else value
