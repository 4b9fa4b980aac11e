"""The class hierarchy, across files."""

import ast
import sys
from collections.abc import Iterator
from itertools import islice

from dpfix.analysis.project import search, syntax
from dpfix.analysis.project.names import Names
from dpfix.analysis.project.scopes import Class, Function, scope_for
from dpfix.analysis.solver import Remembering, query

COMPUTED = "<computed>"
"""A base that is no name of anything, such as the result of a call. It may be any class."""


class Classes(Remembering):
    def __init__(self, names: Names) -> None:
        super().__init__()
        self.names = names

    @query("bases")
    def bases(self, cls: Class) -> Iterator[Class | str]:
        """What the direct bases may be: project classes, and the dotted names of others."""
        for base in cls.node.bases:
            named = base.value if isinstance(base, ast.Subscript) else base
            found = [r for option in syntax.alternatives(named) for r in self.names.resolve(option)]
            for each in found or [COMPUTED]:
                if each is not cls:
                    yield each if isinstance(each, Class | str) else COMPUTED

    @query("lineage")
    def lineage(self, cls: Class) -> list[Class]:
        """The class and its ancestors in the project, in the order that methods are looked up."""
        parents = [base for base in self.bases(cls) if isinstance(base, Class)]
        above = [ancestor for base in parents for ancestor in self.lineage(base)]
        return [cls, *reversed(dict.fromkeys(reversed(above)))]

    @query("lineage")
    def outside_bases(self, cls: Class) -> Iterator[str]:
        """The ancestors that are not in the project, but for the standard library's."""
        for base in self.bases(cls):
            if isinstance(base, Class):
                yield from self.outside_bases(base)
            elif base.partition(".")[0] not in sys.stdlib_module_names:
                yield base

    def _direct_subclasses(self, cls: Class, is_bounded: bool) -> Iterator[Class]:
        return self.names.kept((cls, is_bounded), lambda: self._seek_subclasses(cls, is_bounded))

    def _seek_subclasses(self, cls: Class, is_bounded: bool) -> Iterator[Class]:
        mentions = search.references(
            self.names, cls, cls.name, None, "class", is_bounded=is_bounded
        )
        for node in map(syntax.whole_expression, mentions):
            if syntax.field_of(node) == "bases":
                subclass = scope_for(syntax.parent(node))
                if isinstance(subclass, Class) and cls in self.bases(subclass):
                    yield subclass

    def subclasses(self, cls: Class, *, is_bounded: bool = False) -> Iterator[Class]:
        """Those at any depth, the nearest first. A bounded search may leave some out."""
        found, seen = [cls], {cls}
        for member in islice(found, search.MOST_FILES if is_bounded else None):
            for subclass in self._direct_subclasses(member, is_bounded):
                if subclass not in seen:
                    seen.add(subclass)
                    found.append(subclass)
                    yield subclass

    @query("family")
    def family(self, cls: Class) -> Iterator[Class]:
        """The classes that can share an instance with this one."""
        for member in [cls, *self.subclasses(cls)]:
            yield from self.lineage(member)

    @query("family")
    def near_family(self, cls: Class) -> Iterator[Class]:
        """The part of the family that takes no search of the project to find."""
        yield from self.lineage(cls)
        for other in cls.outer.index.inner:
            if isinstance(other, Class) and other.node.bases and cls in self.lineage(other):
                yield from self.lineage(other)

    def are_related(self, one: Class, other: Class) -> bool:
        """Whether some class inherits from both, or is one and inherits from the other."""
        files = [len(self.names.texts.having(each.name)) for each in (one, other)]
        if files[1] <= files[0] and not any(self._direct_subclasses(other, False)):
            return one in self.lineage(other)  # Most classes have no subclass.
        return bool(self._common_subclass(one, other))

    @query("related")
    def _common_subclass(self, one: Class, other: Class) -> Iterator[Class]:
        """The subclasses of either would tell, so it goes down where fewer files are to read."""
        sides, seen = {one: [other], other: [one]}, set[Class]()
        for wanted, pending in sides.items():
            if wanted in self.lineage(pending[0]):
                yield pending[0]
                return
        while all(sides.values()):
            wanted = min(sides, key=lambda key: len(self.names.texts.having(sides[key][-1].name)))
            below = dict.fromkeys(self._direct_subclasses(sides[wanted].pop(), False))
            if found := [each for each in below if wanted in self.lineage(each)]:
                yield found[0]
                return
            sides[wanted] += [each for each in below if each not in seen]
            seen.update(below)

    def method(self, cls: Class, name: str, *, inherited: bool = False) -> Function | None:
        found = (member.method(name) for member in self.lineage(cls)[inherited:])
        return next(filter(None, found), None)
