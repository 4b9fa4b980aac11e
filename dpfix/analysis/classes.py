"""The class hierarchy across files, and which classes are Modules."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Iterator

from dpfix.analysis.corpus import Corpus
from dpfix.analysis.files import File
from dpfix.analysis.names import Names
from dpfix.analysis.scopes import Class, Function
from dpfix.analysis.torchlib import is_module_class

_REGISTERS = re.compile(r"\.(?:add_module|register_buffer|register_parameter)\(")
_FORWARD = re.compile(r"def forward\b")
_CALLED = re.compile(r"\b(\w+)[.(]")


class Hierarchy:
    def __init__(self, corpus: Corpus, names: Names) -> None:
        self._corpus, self._names = corpus, names
        self._bases: dict[Class, list[Class | str]] = {}
        self._lineages: dict[Class, list[Class]] = {}
        self._heirs: dict[str, list[tuple[File, int]]] = {}
        self._heir_names: dict[str, set[str]] = {}
        self._modules: dict[Class, bool] = {}

    def bases(self, cls: Class) -> list[Class | str]:
        """The direct bases: project classes, and the dotted names of others."""
        if cls not in self._bases:
            self._bases[cls] = [self._base(cls, base) for base in cls.bases]
        return self._bases[cls]

    def _base(self, cls: Class, base: ast.expr) -> Class | str:
        named = base.value if isinstance(base, ast.Subscript) else base
        found = self._names.resolve(named, cls.outer)
        if found is cls:  # class Net(Net), after importing the first
            found = self._names.imported(cls.file, cls.name)
        return found if isinstance(found, Class | str) else ast.unparse(named)

    def lineage(self, cls: Class) -> list[Class]:
        """The class and its ancestors in the project, in the order that methods are looked up."""
        if cls not in self._lineages:
            self._lineages[cls] = [cls]  # Ends inheritance cycles.
            above = [
                ancestor
                for base in self.bases(cls)
                if isinstance(base, Class)
                for ancestor in self.lineage(base)
                if ancestor is not cls
            ]
            self._lineages[cls] = [cls, *reversed(dict.fromkeys(reversed(above)))]
        return self._lineages[cls]

    def outside_bases(self, cls: Class) -> list[str]:
        """The ancestors that are not in the project, but for the standard library's."""
        return [
            base
            for member in self.lineage(cls)
            for base in self.bases(member)
            if isinstance(base, str)
            and base != "object"
            and base.partition(".")[0] not in sys.stdlib_module_names
        ]

    def descendants(self, cls: Class, mentioning: str = "") -> Iterator[Class]:
        """The subclasses at any depth whose text holds a word. Only their files are resolved."""
        for file, offset in self._heirs_by_name(cls.name):
            if mentioning not in file.text:
                continue
            block = file.block_at(offset)
            is_mentioned = file.text.find(mentioning, block.start, block.end) >= 0
            if is_mentioned and (heir := self._heir(cls, file, offset)):
                yield heir

    def _heir(self, cls: Class, file: File, offset: int) -> Class | None:
        """The class at an offset, if it really inherits from `cls`."""
        at_margin = offset == 0 or file.text[offset - 1] == "\n"
        heir = (at_margin and file.block_at(offset).cls) or file.scope_at(offset)
        return heir if isinstance(heir, Class) and cls in self.lineage(heir)[1:] else None

    def _heirs_by_name(self, name: str) -> list[tuple[File, int]]:
        if name not in self._heirs:
            pending, seen, found = [name], {name}, {}
            for base in pending:
                for file, heir, offset in self._corpus.heirs(base):
                    found[file, offset] = None
                    if heir not in seen:
                        seen.add(heir)
                        pending.append(heir)
            self._heirs[name], self._heir_names[name] = list(found), seen
        return self._heirs[name]

    def family(self, cls: Class, mentioning: str = "") -> Iterator[Class]:
        """The classes that can share an instance with this one and whose text holds a word."""
        seen = set(self.lineage(cls))
        yield from (member for member in self.lineage(cls) if mentioning in member.text)
        for heir in self.descendants(cls, mentioning):
            if heir not in seen:
                seen.add(heir)
                yield heir
        for heir in self._heirs_with_several_bases(cls):
            for in_law in self.lineage(heir):
                if in_law not in seen and mentioning in in_law.text:
                    seen.add(in_law)
                    yield in_law

    def _heirs_with_several_bases(self, cls: Class) -> Iterator[Class]:
        """One subclass for each spelling of two or more bases."""
        spellings = set()
        heirs, known = self._heirs_by_name(cls.name), self._heir_names[cls.name]
        for file, offset in heirs:
            bases = file.text[offset : file.text.find(")", offset)].partition("(")[2]
            others = tuple(b for b in bases.replace(",", " ").split() if b not in known)
            if "," in bases and others not in spellings and (heir := self._heir(cls, file, offset)):
                spellings.add(others)
                yield heir

    def are_related(self, one: Class, other: Class) -> bool:
        return one in self.lineage(other) or other in self.lineage(one)

    def method(self, cls: Class, name: str, *, inherited: bool = False) -> Function | None:
        found = (member.method(name) for member in self.lineage(cls)[inherited:])
        return next(filter(None, found), None)

    def is_module(self, cls: Class) -> bool:
        """Whether instances are Modules. A mixin counts when a Module inherits from it."""
        if cls not in self._modules:
            self._modules[cls] = self._inherits_module(cls) or any(
                self._inherits_module(heir) for heir in self.descendants(cls)
            )
        return self._modules[cls]

    def _inherits_module(self, cls: Class) -> bool:
        bases = self.outside_bases(cls)
        if any(map(is_module_class, bases)):
            return True
        absent = [base for base in bases if not base.startswith("torch.")]
        if not absent or len(absent) < len(bases):
            return False
        # Other frameworks have a `forward` too, and trainers use torch: it takes two signs.
        is_named_so = any(base.endswith("Module") for base in absent)
        return any(
            _REGISTERS.search(member.text)
            or is_named_so + bool(_FORWARD.search(member.text)) + self._uses_torch(member) >= 2
            for member in self.lineage(cls)
        )

    def _uses_torch(self, cls: Class) -> bool:
        if "torch" not in cls.file.text:
            return False
        for name in dict.fromkeys(_CALLED.findall(cls.text)):
            found = self._names.imported(cls.file, name)
            if isinstance(found, str) and found.partition(".")[0] == "torch":
                return True
        return False
