"""The one object through which rules question the analysis."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from functools import cached_property

from dpfix.analysis import screen
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.classes import Hierarchy
from dpfix.analysis.closures import Closures
from dpfix.analysis.contents import Contents
from dpfix.analysis.corpus import Corpus
from dpfix.analysis.devices import Devices
from dpfix.analysis.files import File
from dpfix.analysis.flow import Flow
from dpfix.analysis.names import Names
from dpfix.analysis.ownership import Ownership
from dpfix.analysis.reach import Reach
from dpfix.analysis.scopes import Class, Scope, scope_for
from dpfix.analysis.usage import Usage
from dpfix.analysis.value import Value
from dpfix.analysis.values import Values
from dpfix.analysis.weights import Weights
from dpfix.settings import Settings


class Facts:
    """What is known while one file is examined.

    Names and the class hierarchy are kept for the whole run. The rest is worked out afresh for
    each file, so that no finding depends on which files a process happened to see before.
    """

    def __init__(
        self, corpus: Corpus, file: File, settings: Settings, cleared: Container[str] = ()
    ) -> None:
        """`cleared` has the text of top-level blocks that need no further look."""
        self._cleared = cleared
        self.corpus, self.file, self.settings = corpus, file, settings
        if "names" not in corpus.cache:
            names = Names(corpus)
            corpus.cache.update(names=names, classes=Hierarchy(corpus, names))
        self.names: Names = corpus.cache["names"]
        self.classes: Hierarchy = corpus.cache["classes"]
        self.values = Values(self)
        self.contents = Contents(self)
        self.usage = Usage(self)
        self.reach = Reach(self)
        self.devices = Devices(self)
        self.flow = Flow(self)
        self.ownership = Ownership(self)
        self.closures = Closures(self)
        self.weights = Weights(self)
        self._attributes: dict[tuple[Class, str, bool], Attribute] = {}

    def afresh(self, file: File) -> Facts:
        return Facts(self.corpus, file, self.settings)

    def about(self, file: File, key: object, ask: Callable[[Facts], list[Value]]) -> list[Value]:
        """Answer a question about another file once for the whole run, from a clean slate."""
        known: dict[object, list[Value]] = self.corpus.cache.setdefault("values", {})
        if key not in known:
            known[key] = []  # A cycle adds nothing.
            known[key] = ask(self.afresh(file))
        return known[key]

    def attribute(self, cls: Class, name: str, *, quick: bool = False) -> Attribute:
        """`quick` leaves out the subclasses in other files where there are hundreds of them."""
        nearby = quick and self.classes.is_widely_inherited(cls)
        key = (cls, name, nearby)
        if key not in self._attributes:
            self._attributes[key] = Attribute(self.classes, cls, name, cls.file if nearby else None)
        return self._attributes[key]

    def assigned_attributes(self) -> Iterator[Attribute]:
        """The attributes that the file's Modules assign, less those that the cheap test clears."""
        for scope, names in self._suspects():
            for cls in scope.walk("class ") if names is None or _nests(scope) else [scope]:
                if isinstance(cls, Class) and self.classes.is_module(cls):
                    for name in sorted(names) if names else cls.attribute_names:
                        yield self.attribute(cls, name)

    def _suspects(self) -> Iterator[tuple[Scope, set[str] | None]]:
        if not self.settings.shortcuts:
            yield self.file.scope, None
            return
        for block, names in screen.suspects(self.file, self.corpus.may_be_module):
            if self._cleared and block.text in self._cleared:
                continue
            if block.cls:
                yield block.cls, names
            else:
                block.load()
                for definition in self.file.scope.index.definitions[:]:
                    if block.start <= self.file.span(definition).start < block.end:
                        yield scope_for(definition), None

    def scopes(self, cues: Callable[[File], Iterable[int]]) -> Iterator[Scope]:
        """The file's scopes, less those without a cue in their own text."""
        file = self.file
        if not self.settings.shortcuts:
            return file.scopes()
        offsets = cues(file) if self._is_about_models else ()
        if self._cleared:
            offsets = (at for at in offsets if file.block_at(at).text not in self._cleared)
        return file.scopes_at(offsets)

    @cached_property
    def _is_about_models(self) -> bool:
        return any(word in self.file.text for word in ("forward", "torch", "parameters("))


def _nests(scope: Scope) -> bool:
    return bool(screen.NESTED_CLASS.search(scope.text))
