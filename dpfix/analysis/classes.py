"""The class hierarchy across files, and which classes are Modules."""

from __future__ import annotations

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from dpfix.analysis.corpus import Corpus
from dpfix.analysis.files import File
from dpfix.analysis.names import Names
from dpfix.analysis.scopes import Class, Function
from dpfix.analysis.torchlib import is_module_class

_MANY_FILES = 100
_REGISTERS = re.compile(r"\.(?:add_module|register_buffer|register_parameter)\(")
_FORWARD = re.compile(r"def forward\b")
_WORD = re.compile(r"\w+")


class Hierarchy:
    def __init__(self, corpus: Corpus, names: Names) -> None:
        self._corpus, self._names = corpus, names
        self._bases: dict[Class, list[Class | str]] = {}
        self._lineages: dict[Class, list[Class]] = {}
        self._heirs: dict[tuple[str, File | None], dict[File, list[int]]] = {}
        self._known_in_laws: dict[tuple[Class, File | None], list[Class]] = {}
        self._heir_names: dict[tuple[str, File | None], set[str]] = {}
        self._torch_names: dict[File, set[str]] = {}
        self._is_wide: dict[str, bool] = {}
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

    def descendants(
        self,
        cls: Class,
        mentioning: str = "",
        within: File | None = None,
        where: Callable[[File], bool] = bool,
    ) -> Iterator[Class]:
        """The subclasses at any depth whose text holds a word. Only their files are resolved."""
        heirs = self._heirs_by_name(cls.name, within)
        files: Iterable[File] = heirs
        if len(heirs) > _MANY_FILES and mentioning.startswith("self."):
            files = filter(self._corpus.reaching_through_self(mentioning[5:]).__contains__, heirs)
        for file in files:
            for offset in heirs[file] if mentioning in file.text and where(file) else ():
                block = file.block_at(offset)
                is_mentioned = file.text.find(mentioning, block.start, block.end) >= 0
                if is_mentioned and (heir := self._heir(cls, file, offset)):
                    yield heir

    def _heir(self, cls: Class, file: File, offset: int) -> Class | None:
        """The class at an offset, if it really inherits from `cls`."""
        at_margin = offset == 0 or file.text[offset - 1] == "\n"
        heir = (at_margin and file.block_at(offset).cls) or file.scope_at(offset)
        return heir if isinstance(heir, Class) and cls in self.lineage(heir)[1:] else None

    def _heirs_by_name(self, name: str, within: File | None) -> dict[File, list[int]]:
        """Where the classes are that, going by names alone, inherit from one."""
        if (name, within) not in self._heirs:
            pending, seen = [name], {name}
            found = self._heirs[name, within] = defaultdict(list)
            for base in pending:
                for file, heir, offset in self._corpus.heirs(base, within):
                    if offset not in found[file]:
                        found[file].append(offset)
                    if heir not in seen:
                        seen.add(heir)
                        pending.append(heir)
            self._heir_names[name, within] = seen
        return self._heirs[name, within]

    def family(
        self, cls: Class, mentioning: str = "", within: File | None = None
    ) -> Iterator[Class]:
        """The classes that can share an instance with this one and whose text holds a word.

        `within` keeps the search for subclasses to one file.
        """
        seen = set(self.lineage(cls))
        yield from (member for member in self.lineage(cls) if member.has(mentioning))
        for heir in self.descendants(cls, mentioning, within):
            if heir not in seen:
                seen.add(heir)
                yield heir
        for in_law in self._in_laws(cls, within):
            if in_law not in seen and in_law.has(mentioning):
                yield in_law

    def _in_laws(self, cls: Class, within: File | None) -> list[Class]:
        """The other ancestors of subclasses, found through one subclass for each set of bases."""
        if (cls, within) not in self._known_in_laws:
            heirs, known = self._heirs_by_name(cls.name, within), self._heir_names[cls.name, within]
            spellings: set[tuple[str, ...]] = {()}
            found = []
            for file, offset in [(each, at) for each in heirs for at in heirs[each]]:
                bases = file.text[offset : file.text.find(")", offset)].partition("(")[2]
                names = bases.replace(",", " ").split() if "," in bases else ()
                others = tuple(name for name in names if name not in known)
                if others not in spellings and (heir := self._heir(cls, file, offset)):
                    spellings.add(others)
                    found += [m for m in self.lineage(heir) if cls not in self.lineage(m)]
            self._known_in_laws[cls, within] = list(dict.fromkeys(found))
        return self._known_in_laws[cls, within]

    def is_widely_inherited(self, cls: Class) -> bool:
        if cls.name not in self._is_wide:
            pending, files = [cls.name], set()
            for file, heir, _ in (entry for base in pending for entry in self._corpus.heirs(base)):
                files.add(file)
                if len(files) > _MANY_FILES:
                    break
                pending += [heir] * (heir not in pending)
            self._is_wide[cls.name] = len(files) > _MANY_FILES
        return self._is_wide[cls.name]

    def are_related(self, one: Class, other: Class) -> bool:
        return one in self.lineage(other) or other in self.lineage(one)

    def method(self, cls: Class, name: str, *, inherited: bool = False) -> Function | None:
        found = (member.method(name) for member in self.lineage(cls)[inherited:])
        return next(filter(None, found), None)

    def is_module(self, cls: Class) -> bool:
        """Whether instances are Modules. A mixin counts when a Module inherits from it."""
        if cls not in self._modules:
            heirs = self.descendants(
                cls, where=lambda file: "forward" in file.text or "nn" in file.imported
            )
            self._modules[cls] = self.inherits_module(cls) or (
                self._corpus.may_be_module(cls.name) and any(map(self.inherits_module, heirs))
            )
        return self._modules[cls]

    def inherits_module(self, cls: Class) -> bool:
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
        file = cls.file
        if file not in self._torch_names:
            imports = (b.text for b in file.blocks if not b.name and "torch" in b.text)
            self._torch_names[file] = {
                name
                for name in set(
                    _WORD.findall("".join(text for text in imports if "import" in text))
                )
                if isinstance(found := self._names.imported(file, name), str)
                and found.partition(".")[0] == "torch"
            }
        return any(f"{n}." in cls.text or f"{n}(" in cls.text for n in self._torch_names[file])
