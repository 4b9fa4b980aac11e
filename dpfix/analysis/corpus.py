"""The files that the analysis may consult, read on demand and searched as text."""

from __future__ import annotations

import copy
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from dpfix.analysis.files import File

_CLASS = re.compile(r"class (\w+)\s*(?:\[[^\]]*\])?\(([^)]*)")
_RENAMED = re.compile(r"(\w+) as $")
_WORD = re.compile(r"\w+")


class Corpus:
    def __init__(self, paths: Iterable[Path], read: Callable[[Path], str]) -> None:
        self._paths = {str(path): path for path in paths}
        self._read = read
        self._files: dict[str, File] = {}
        self._hits: dict[str, list[str]] = {}
        self._original = self
        self._replacement: File | None = None
        self.cache: dict[str, Any] = {}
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

    def search(self, text: str) -> list[File]:
        """The files that contain a piece of text."""
        if text not in self._hits:
            self._hits[text] = [file.path for file in self.load() if text in file.text]
        return self._with_replacement(self._hits[text], text)

    def _with_replacement(self, paths: list[str], text: str) -> list[File]:
        new = self._replacement
        if new and text in new.text and new.path not in paths:
            paths = [*paths, new.path]
        return [self.file(path) for path in paths]

    def heirs(self, name: str) -> list[tuple[File, str, int]]:
        """Classes with a base that is spelled `name`: their file, name and offset."""
        found = self._original._heirs.get(name, [])
        if new := self._replacement:
            found = [entry for entry in found if entry[0].path != new.path]
            if "heirs" not in self.cache:
                self.cache["heirs"] = _index_heirs([new])
            found += self.cache["heirs"].get(name, [])
        return found

    @cached_property
    def _heirs(self) -> dict[str, list[tuple[File, str, int]]]:
        return _index_heirs(self.load())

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
