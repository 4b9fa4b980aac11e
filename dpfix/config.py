"""Options from `[tool.dpfix]` and from the command line, checked and merged."""

import os
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from dpfix.errors import UsageError
from dpfix.observations import RUN_ONLY_RULES
from dpfix.settings import Settings, unknown_choice
from dpfix.sources.discovery import Exclusion, Selection, discover
from dpfix.sources.paths import ancestors, holds, shown

_LISTS = ("select", "ignore", "exclude", "entry")
_KEYS = (*_LISTS, "jobs", "registered-lists", "unsafe-fixes", "models", "recipes")
_RECIPE = {
    "arguments": ((dict, list, tuple), "a list or a table"),
    "inputs": ((dict, list, tuple, str), "a shape, a list or a table"),
    "dim": ((int,), "a whole number"),
    "skip": ((str,), "the reason, as a string"),
}


class Config(NamedTuple):
    settings: Settings
    exclusions: tuple[Exclusion, ...]
    jobs: int | None
    models: Mapping[str, Mapping[str, Any]]
    """For `verify PATH`: the arguments and inputs of models, by name or pattern."""
    recipes: str | None
    """The path of a Python file with more of those."""


class Configs:
    """The configuration of each folder, under `options`, which has the same keys."""

    def __init__(self, options: Mapping[str, object]) -> None:
        self._options = options
        self._known: dict[str, Config] = {}

    def at(self, folder: str) -> Config:
        """From the nearest `[tool.dpfix]` that is not above the folder's repository."""
        passed = []
        for above in ancestors(folder):
            passed.append(above)
            if above in self._known:
                break
            table = _stored(os.path.join(above, "pyproject.toml"))
            if table is not None or holds(above, ".git") or above == os.path.dirname(above):
                self._known[above] = merge(self._options, table or {}, above)
                break
        self._known |= dict.fromkeys(passed, self._known[above])
        return self._known[folder]

    def of(self, path: str) -> Config:
        return self.at(os.path.dirname(path))

    def discover(self, paths: Iterable[str]) -> Selection:
        return self.applied(discover(paths, lambda folder: self.at(folder).exclusions))

    def applied(self, selection: Selection) -> Selection:
        """The same files, each with its own settings."""
        targets = [t._replace(settings=self.of(t.path).settings) for t in selection.targets]
        return selection._replace(targets=targets)


def _stored(path: str) -> dict[str, Any] | None:
    try:
        table = _table(path)
        return table and _checked(table)
    except (OSError, ValueError) as error:
        raise UsageError(f"{shown(path, os.getcwd())}: {error}") from error


def merge(options: Mapping[str, object], stored: Mapping[str, Any], home: str) -> Config:
    """`stored` comes from the folder `home`. An option of None is not given."""
    given = _checked({key: value for key, value in options.items() if value is not None})
    merged = {**stored, **given}
    # Rules selected on the command line run even if the file ignores them.
    disabled = {*given.get("ignore", ()), *(() if "select" in given else stored.get("ignore", ()))}
    if "select" in merged:
        disabled.update(set(rule_names()).difference(merged["select"]))
    settings = Settings(
        disabled=frozenset(disabled),
        entry=frozenset([*stored.get("entry", ()), *given.get("entry", ())]),
        registered_lists=merged.get("registered-lists", Settings.registered_lists),
        unsafe_fixes=merged.get("unsafe-fixes", False),
        shortcuts=os.environ.get("DPFIX_SHORTCUTS") != "0",
    )
    exclusions = [Exclusion(pattern, home) for pattern in stored.get("exclude", ())]
    exclusions += [Exclusion(pattern, os.getcwd()) for pattern in given.get("exclude", ())]
    file = os.path.join(home, stored["recipes"]) if "recipes" in stored else None
    return Config(settings, tuple(exclusions), merged.get("jobs"), stored.get("models", {}), file)


def rule_names() -> Collection[str]:
    from dpfix.transforms import RULES

    return RULES.keys()


def require_known(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise UsageError(unknown_choice(kind, name, known))


def _table(path: str) -> dict[str, Any] | None:
    data = Path(path).read_bytes() if os.path.isfile(path) else b""
    if b"dpfix" not in data:
        return None
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    tools = tomllib.loads(data.decode("utf-8-sig")).get("tool")
    table = tools.get("dpfix") if isinstance(tools, dict) else None
    if table is not None and not isinstance(table, dict):
        raise UsageError("tool.dpfix must be a table")
    return table


def _is_list_of_strings(value: object) -> bool:
    if not isinstance(value, list | tuple | set | frozenset):
        return False
    return all(isinstance(item, str) for item in value)


def _checked(table: dict[str, Any]) -> dict[str, Any]:
    for key, value in table.items():
        require_known("key", key, _KEYS)
        if key in _LISTS and not _is_list_of_strings(value):
            raise UsageError(f"{key} must be a list of strings, not {value!r}")
        if key == "select" and not value:
            raise UsageError("select is empty, so no rule would run. Name a rule, or leave it out")
        if key in ("select", "ignore"):
            for name in value:
                if name in RUN_ONLY_RULES:
                    raise UsageError(f"{key} cannot name '{name}', which only a run reports")
                require_known("rule", name, rule_names())
        elif key == "entry" and not all(name.isidentifier() for name in value):
            raise UsageError(f"entry takes plain method names such as 'generate', not {value!r}")
        elif key == "jobs" and not (type(value) is int and value > 0):
            raise UsageError(f"jobs must be a whole number from 1, not {value!r}")
        elif key == "unsafe-fixes" and type(value) is not bool:
            raise UsageError(f"unsafe-fixes must be true or false, not {value!r}")
        elif key == "registered-lists":
            require_known("registered-lists value", str(value), ("by-name", "module-list"))
        elif key == "recipes" and not isinstance(value, str):
            raise UsageError(f"recipes must be the path of a Python file, not {value!r}")
        elif key == "models":
            checked_models(value, "models")
    return table


def checked_models(table: object, title: str) -> dict[str, dict[str, Any]]:
    """Arguments and inputs may also be functions, which only a Python file can hold."""
    if not isinstance(table, dict):
        raise UsageError(f"{title} must be a table of models by name or pattern, not {table!r}")
    for pattern, recipe in table.items():
        where = f"{title}[{pattern!r}]"
        if not (isinstance(pattern, str) and isinstance(recipe, dict)):
            raise UsageError(f"{where} must be a table with any of {', '.join(_RECIPE)}")
        for key, value in recipe.items():
            require_known(f"{where} key", str(key), _RECIPE)
            kinds, wording = _RECIPE[key]
            if not (type(value) in kinds or (callable(value) and dict in kinds)):
                raise UsageError(f"{where}: {key} must be {wording}, not {value!r}")
    return table
