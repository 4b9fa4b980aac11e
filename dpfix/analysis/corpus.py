"""The files that the analysis may consult, read on demand and searched as text."""

from __future__ import annotations

import abc
import builtins
import collections
import copy
import enum
import os
import re
import typing
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from dpfix.analysis.files import File

_CLASS = re.compile(r"class (\w+)\s*(?:\[[^\]]*\])?\(([^)]*)")
_THROUGH_SELF = re.compile(r"self\.(\w+)(?:(?:\[[^\]\n]*\])?\.([\w.]+))?")
_BARE_CLASS = re.compile(r"\nclass (\w+):")
_PLAIN_BASES = frozenset(
    {
        *dir(builtins),
        *dir(abc),
        *dir(collections),
        *dir(enum),
        *dir(typing),
        "abc",
        "enum",
        "typing",
        "total",
        "metaclass",
    }
)
_RENAMED = re.compile(r"(\w+) as $")
_WORD = re.compile(r"\w+")


class Corpus:
    def __init__(self, paths: Iterable[Path], read: Callable[[Path], str]) -> None:
        self._paths = {str(path): path for path in paths}
        self._read = read
        self._files: dict[str, File] = {}
        self._original = self
        self._replacement: File | None = None
        self.cache: dict[object, Any] = {}
        """Conclusions that hold for as long as no file changes."""

    def file(self, path: str) -> File:
        if self._replacement and path == self._replacement.path:
            return self._replacement
        if path not in self._files:
            try:
                text = self._read(self._paths.get(path) or Path(path))
            except (OSError, ValueError):
                text = ""
            self._files[path] = File(path, text)
        return self._files[path]

    def load(self) -> list[File]:
        return self._original._all

    @cached_property
    def _all(self) -> list[File]:
        return [self.file(path) for path in sorted(self._paths)]

    def including(self, file: File) -> Corpus:
        """A view in which this file stands in for the one at its path."""
        view = copy.copy(self)
        view._replacement, view.cache = file, {}
        return view

    def has(self, path: str) -> bool:
        return path in self._paths

    def importers(self, file: File, names: Iterable[str]) -> list[File]:
        """A file, and those that import one of its names, its module, or a package above it."""
        parts = Path(file.path).with_suffix("").parts
        packages = [
            p for i, p in enumerate(parts) if self.has(os.path.join(*parts[: i + 1], "__init__.py"))
        ]
        words = [*names, parts[-1], *packages, "*"]
        return self._current(
            [file, *(f for word in words for f in self._original._importing.get(word, ()))]
        )

    @cached_property
    def _importing(self) -> dict[str, list[File]]:
        index = defaultdict(list)
        for file in self.load():
            is_only_imports = "(" not in file.text or (
                "class " not in file.text
                and "def " not in file.text
                and file.path.endswith("__init__.py")
            )
            for word in (
                ()
                if is_only_imports
                else set(
                    file.imported.replace(",", " ").replace(".", " ").replace("(", " ").split()
                )
            ):
                index[word].append(file)
        return index

    def reaching_through_children(self, name: str) -> list[File]:
        """The files with a `self.child.name` or `self.children[i].name`."""
        return self._current(self._original._through_self[1].get(name, ()))

    def reaching_through_self(self, name: str) -> set[File]:
        """The files that may have a `self.name`."""
        files = self._original._through_self[0].get(name, [])
        return set(self._current([*files, *filter(None, [self._replacement])]))

    @cached_property
    def _through_self(self) -> tuple[dict[str, list[File]], dict[str, list[File]]]:
        own, of_children = defaultdict(list), defaultdict(list)
        for file in self.load():
            for name, rest in set(_THROUGH_SELF.findall(file.text)):
                own[name].append(file)
                for deeper in rest.split(".") if rest else ():
                    of_children[deeper].append(file)
        return own, of_children

    def _current(self, files: Iterable[File]) -> list[File]:
        """Each file once, the replacement for the one it replaces."""
        paths = dict.fromkeys(file.path for file in files)
        return [self.file(path) for path in paths]

    def heirs(self, name: str, within: File | None = None) -> list[tuple[File, str, int]]:
        """Classes with a base that is spelled `name`: their file, name and offset."""
        if within:
            if ("heirs", within) not in self.cache:
                self.cache["heirs", within] = _index_heirs([within])
            return self.cache["heirs", within].get(name, [])  # type: ignore[no-any-return]
        found = self._original._heirs.get(name, [])
        if new := self._replacement:
            return [entry for entry in found if entry[0].path != new.path] + self.heirs(name, new)
        return found

    @cached_property
    def _heirs(self) -> dict[str, list[tuple[File, str, int]]]:
        return _index_heirs(self.load())

    def may_be_module(self, name: str) -> bool:
        """False where the names of bases show that no class of this name is or serves a Module."""
        is_known = self._replacement is None or self.has(self._replacement.path)
        return not is_known or name not in self._original._plain_classes

    @cached_property
    def _plain_classes(self) -> set[str]:
        bases = defaultdict(set)
        for base, heirs in self._heirs.items():
            for _, heir, _ in heirs:
                bases[heir].add(base)
        defined = {
            name for file in self.load() for name in _BARE_CLASS.findall(file.text)
        } | bases.keys()
        suspects = [
            base for base in self._heirs if base not in defined and base not in _PLAIN_BASES
        ]
        seen = set(suspects)
        for name in suspects:  # Down from every unknown base...
            heirs = {heir for _, heir, _ in self._heirs.get(name, ())} - seen
            seen |= heirs
            suspects += heirs
        for name in suspects:  # ...and up again, to the mixins.
            suspects += bases[name] - seen
            seen |= bases[name]
        return defined - seen

    @cached_property
    def roots(self) -> list[str]:
        """The folders that hold a top-level package."""
        packages = {os.path.dirname(p) for p in self._paths if p.endswith("__init__.py")}
        return sorted({os.path.dirname(package) for package in packages} - packages)


def _index_heirs(files: list[File]) -> dict[str, list[tuple[File, str, int]]]:
    index = defaultdict(list)
    for file in files:
        text = file.text
        headers = list(_CLASS.finditer(text))
        renamed: dict[str, list[str]] = {}
        first = headers[0].start() if headers else 0
        at = text.find(" as ", 0, first)
        while at >= 0:
            old, new = _RENAMED.search(text, max(at - 80, 0), at + 4), _WORD.match(text, at + 4)
            if old and new:
                renamed.setdefault(new[0], []).append(old[1])
            at = text.find(" as ", at + 4, first)
        for header in headers:
            entry = (file, header[1], header.start())
            for base in _WORD.findall(header[2]):
                index[base].append(entry)
                for original in renamed.get(base, ()):
                    index[original].append(entry)
    return index
