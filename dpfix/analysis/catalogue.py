"""Indexes of a whole project's text, by name alone. They say which files are worth parsing."""

from __future__ import annotations

import builtins
import re
import typing
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from dpfix.analysis.files import File

Heir = tuple[File, str, int]
"""A class's file, name and offset."""

_CLASS = re.compile(r"class (\w+) *(?::|(?:\[[^\]]*\])?\(([^)]*))")
_WORD = re.compile(r"\w+")
_THROUGH_SELF = re.compile(r"self\.(\w+)(?:(?:\[[^\]\n]*\])?\.([\w.]+))?")
_PLAIN_BASES = {*dir(builtins), *dir(typing), "ABC", "ABCMeta", "Enum", "IntEnum", "UserDict"}
_PLAIN_BASES |= {"abc", "enum", "typing", "collections", "total", "metaclass"}
_SCANS_BEFORE_INDEXING = 3


class Catalogue:
    def __init__(self, files: list[File]) -> None:
        self._files = files
        self._scanned: set[str] = set()

    @cached_property
    def importers(self) -> dict[str, list[File]]:
        """For each name, the files with code of their own that import it."""
        index = defaultdict(list)
        for file in self._files:
            is_package = file.path.endswith("__init__.py")
            if not is_package or "def " in file.text or "class " in file.text:
                for word in file.imported:
                    index[word].append(file)
        return index

    def through_self(self, name: str) -> list[File]:
        """The files with a `self.name`."""
        return self._chains[0].get(name, [])

    def through_children(self, name: str) -> Iterator[File]:
        """The files with a `self.child.name` or `self.children[i].name`."""
        self._scanned.add(name)
        if len(self._scanned) > _SCANS_BEFORE_INDEXING:
            return iter(self._chains[1].get(name, ()))
        return (file for file in self._files if _reaches_through_child(file, name))

    @cached_property
    def _chains(self) -> tuple[dict[str, list[File]], dict[str, list[File]]]:
        own, of_children = defaultdict(list), defaultdict(list)
        for file in self._files:
            chains = set(_THROUGH_SELF.findall(file.text))
            for name in {name for name, _ in chains}:
                own[name].append(file)
            for name in {name for _, rest in chains if rest for name in rest.split(".")}:
                of_children[name].append(file)
        return own, of_children

    @cached_property
    def heirs(self) -> dict[str, list[Heir]]:
        """For each name, the classes with a base that is spelled so, or imported from that."""
        index = defaultdict(list)
        for file in self._files:
            headers = list(_CLASS.finditer(file.text))
            renamed = _renamed(file.text, headers[0].start()) if headers else {}
            for header in headers:
                heir = (file, header[1], header.start())
                for base in _WORD.findall(header[2] or "") or ["object"]:
                    index[base].append(heir)
                    if base in renamed:
                        index[renamed[base]].append(heir)
        return index

    @cached_property
    def plain_classes(self) -> set[str]:
        """The names of classes whose bases, and whose heirs' bases, show them to be no Modules."""
        bases = defaultdict(set)
        for base, heirs in self.heirs.items():
            for _, name, _ in heirs:
                bases[name].add(base)
        defined = set(bases)
        seen = self.heirs.keys() - defined - _PLAIN_BASES
        pending = list(seen)
        for base in pending:  # Down from every unknown base...
            below = {name for _, name, _ in self.heirs.get(base, ())} - seen
            seen |= below
            pending += below
        for name in pending:  # ...and up again, to the mixins.
            pending += bases[name] - seen
            seen |= bases[name]
        return defined - seen


def _reaches_through_child(file: File, name: str) -> bool:
    text = file.text
    return any(
        name in rest.split(".")
        for at in file.find_all(f".{name}")
        for _, rest in _THROUGH_SELF.findall(text, text.rfind("\n", 0, at) + 1, at + len(name) + 2)
    )


def _renamed(text: str, end: int) -> dict[str, str]:
    """The original of each name that is imported with `as` above an offset."""
    found = {}
    at = -1
    while (at := text.find(" as ", at + 1, end)) >= 0:
        if new := _WORD.match(text, at + 4):
            found[new[0]] = (
                text[max(at - 80, 0) : at]
                .replace(",", " ")
                .replace("(", " ")
                .rpartition(" ")[2]
                .strip()
            )
    return found
