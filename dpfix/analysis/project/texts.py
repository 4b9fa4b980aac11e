"""The files of a project, read on demand, and which of them have a word."""

from __future__ import annotations

import copy
import os
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from dpfix.analysis.project.files import WORD_CHARACTERS, File, find_word
from dpfix.analysis.project.scopes import Module

_SCANS_BEFORE_INDEXING = 25
"""About as many as take the time that the index does."""
_ONLY_WORDS = bytes(byte if chr(byte) in WORD_CHARACTERS else 32 for byte in range(256))


class Texts:
    def __init__(
        self,
        root: str,
        list_paths: Callable[[], Iterable[str]],
        read: Callable[[str], tuple[str, str]],
        *,
        is_lazy: bool = True,
    ) -> None:
        """`read` gives a file's Python, and whatever else it has. `is_lazy` spares parsing."""
        self.root, self.is_lazy = root, is_lazy
        self._list_paths, self._read = list_paths, read
        self._modules: dict[str, Module] = {}
        self._having: dict[str, list[Module]] = {}
        self._on_disk = self
        self._replaced: dict[str, Module] = {}

    @cached_property
    def paths(self) -> list[str]:
        return sorted(self._list_paths()) if self._on_disk is self else self._on_disk.paths

    @cached_property
    def by_stem(self) -> dict[str, list[str]]:
        """The paths, by the last part of the name that each is imported under."""
        found = defaultdict(list)
        for path in self.paths:
            stem = path.removesuffix(os.sep + "__init__.py").removesuffix(".py")
            found[os.path.basename(stem)].append(path)
        return found

    def module(self, path: str) -> Module:
        if path in self._replaced:
            return self._replaced[path]
        if path not in self._modules:
            self._modules[path] = Module(File(path, *self._read(path)), is_lazy=self.is_lazy)
        return self._modules[path]

    def is_listed(self, path: str, text: str) -> bool:
        """Whether the project has a file, with this text."""
        at = bisect_left(self.paths, path)
        return self.paths[at : at + 1] == [path] and self.module(path).file.text == text

    def exists(self, path: str) -> bool:
        return path in self._replaced or (bool(self.root) and os.path.isfile(path))

    def replacing(self, path: str, text: str, opaque: str = "") -> Texts:
        """A view in which one file has another text."""
        view = copy.copy(self)
        module = Module(File(path, text, opaque), is_lazy=self.is_lazy)
        view._replaced, view._having = {**self._replaced, path: module}, {}
        return view

    def having(self, word: str) -> list[Module]:
        """The files whose text has a word, in the order of their paths."""
        if word not in self._having:
            self._having[word] = self._search(word) if self._on_disk is self else self._amend(word)
        return self._having[word]

    def _search(self, word: str) -> list[Module]:
        is_indexed = len(self._having) >= _SCANS_BEFORE_INDEXING or "words" in vars(self)
        if is_indexed and word and WORD_CHARACTERS.issuperset(word):
            return self.words.get(word.encode(), [])
        return [module for module in map(self.module, self.paths) if _has(module.file, word)]

    def _amend(self, word: str) -> list[Module]:
        found = [m for m in self._on_disk.having(word) if m.file.path not in self._replaced]
        for module in self._replaced.values():
            if _has(module.file, word):
                insort(found, module, key=lambda each: each.file.path)
        return found

    @cached_property
    def words(self) -> dict[bytes, list[Module]]:
        """An index that spares the scans. It changes no answer."""
        found = defaultdict(list)
        for module in map(self.module, self.paths):
            data = f"{module.file.text} {module.file.opaque}".encode(errors="replace")
            for word in set(data.translate(_ONLY_WORDS).split()):
                found[word].append(module)
        return found


def _has(file: File, word: str) -> bool:
    return file.has_word(word) or find_word(file.opaque, word) >= 0
