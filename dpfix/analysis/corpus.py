"""The files that the analysis may consult, read on demand and searched as text."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from dpfix.analysis.catalogue import Catalogue, Heir
from dpfix.analysis.files import File

_QUESTIONS_BEFORE_INDEXING = 50


class Corpus:
    def __init__(self, paths: Iterable[Path], read: Callable[[Path], str]) -> None:
        self._paths = {str(path): path for path in paths}
        self._read = read
        self._files: dict[str, File] = {}
        self._original, self._questions = self, 0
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

    def load(self) -> Catalogue:
        return self._original._catalogue

    @cached_property
    def _catalogue(self) -> Catalogue:
        return Catalogue([self.file(path) for path in sorted(self._paths)])

    def including(self, file: File) -> Corpus:
        """A view in which this file stands in for the one at its path."""
        view = copy.copy(self)
        view._replacement, view.cache = file, {}
        return view

    def has(self, path: str) -> bool:
        return path in self._paths

    def importers(self, file: File, names: Iterable[str]) -> list[File]:
        """A file, and those that import one of its names, its module, or a package above it."""
        words = [*names, Path(file.path).stem, *self._packages(file), "*"]
        found = (each for word in words for each in self.load().importers.get(word, ()))
        return self._current([file, *filter(self._can_import(file), dict.fromkeys(found))])

    def _packages(self, file: File) -> dict[str, str]:
        """The names and folders of the packages around a file."""
        folders = map(str, Path(file.path).parents)
        inside = (path for path in folders if self.has(os.path.join(path, "__init__.py")))
        return {os.path.basename(path): path + os.sep for path in inside}

    def _can_import(self, file: File) -> Callable[[File], bool]:
        """Files of other projects in the same run have names of their own."""
        packages = self._packages(file) or {Path(file.path).stem: os.path.dirname(file.path)}
        name, folder = min(packages.items(), key=lambda package: len(package[1]))
        return lambda other: other.path.startswith(folder) or other.has_module(name)

    def reaching_through_children(self, file: File, name: str, limit: int) -> list[File]:
        """The first files of a file's project with a `self.child.name` or `self.xs[i].name`."""
        if ("children", file, name) not in self.cache:
            found = filter(self._can_import(file), self.load().through_children(name))
            self.cache["children", file, name] = self._current(islice(found, limit))
        return self.cache["children", file, name]  # type: ignore[no-any-return]

    def reaching_through_self(self, name: str) -> set[File]:
        """The files that may have a `self.name`."""
        files = self.load().through_self(name)
        return set(self._current([*files, *filter(None, [self._replacement])]))

    def _current(self, files: Iterable[File]) -> list[File]:
        """Each file once, the replacement for the one it replaces."""
        paths = dict.fromkeys(file.path for file in files)
        return [self.file(path) for path in paths]

    def heirs(self, name: str, within: File | None = None) -> list[Heir]:
        """Classes with a base that is spelled `name`: their file, name and offset."""
        if within:
            if ("heirs", within) not in self.cache:
                self.cache["heirs", within] = Catalogue([within]).heirs
            return self.cache["heirs", within].get(name, [])  # type: ignore[no-any-return]
        found = self.load().heirs.get(name, [])
        if new := self._replacement:
            return [entry for entry in found if entry[0].path != new.path] + self.heirs(name, new)
        return found

    def may_be_module(self, name: str) -> bool:
        """False where the names of bases show that no class of this name is or serves a Module."""
        self._original._questions += 1
        is_known = self._replacement is None or self.has(self._replacement.path)
        is_worthwhile = self._original._questions > _QUESTIONS_BEFORE_INDEXING
        return not (is_known and is_worthwhile and name in self.load().plain_classes)

    @cached_property
    def roots(self) -> list[str]:
        """The folders that hold a top-level package."""
        packages = {os.path.dirname(p) for p in self._paths if p.endswith("__init__.py")}
        return sorted({os.path.dirname(package) for package in packages} - packages)
