"""Who else refers to a function, class or attribute, anywhere in the project."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial
from itertools import tee
from typing import TYPE_CHECKING

from dpfix.analysis import screen, torchlib, tree, variables
from dpfix.analysis.files import File
from dpfix.analysis.scopes import Class, Function, Scope, is_self, scope_of
from dpfix.analysis.spelling import may_spell
from dpfix.analysis.value import Kind, Value, unique

if TYPE_CHECKING:
    from dpfix.analysis.facts import Facts


_FEW_FILES, _MANY_FILES = 30, 300
_NOT_A_STEP = re.compile(r"^_?(reset|generate|predict|infer|fit|load|save)|weights|parameters")
"""Names that many classes use for methods that set a model up or sit above its `forward`."""
_CONTINUES = re.compile(r"[\w`\"']")
_Finder = Callable[["Usage", Function | Class], Iterator[ast.expr]]


class Usage:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._given: dict[tuple[Value, int], list[Value]] = {}
        self._passed: dict[ast.arg, list[ast.expr]] = {}

    def references(self, target: Function | Class) -> Iterator[ast.expr]:
        """The expressions that name a function, method or class, the nearest first."""
        yield from self.near_references(target)
        yield from self.far_references(target)

    def near_references(self, target: Function | Class) -> Iterator[ast.expr]:
        """Those in the same file and, for a method, in the ancestors of its class."""
        return self._remembered(target, Usage._find_near)

    def far_references(self, target: Function | Class) -> Iterator[ast.expr]:
        return self._remembered(target, Usage._find_far)

    def _remembered(self, target: Function | Class, find: _Finder) -> Iterator[ast.expr]:
        """Searches are kept for the whole run, so each starts from a clean slate.

        One goes on only as far as its results are asked for.
        """
        known = self._facts.corpus.cache.setdefault("references", {})
        if (target, find) not in known:
            known[target, find] = tee(find(self._facts.afresh(target.file).usage, target), 1)[0]
        return copy(known[target, find])  # type: ignore[no-any-return]

    def _find_near(self, target: Function | Class) -> Iterator[ast.expr]:
        cls, classes = target.outer, self._facts.classes
        if isinstance(cls, Function):
            yield from variables.uses(target.node)
        elif isinstance(cls, Class) and isinstance(target, Function):
            family = classes.family(cls, target.name, within=target.file)
            yield from self._through_self(target, cls, family)
            yield from self._dynamic_references(cls, target.name)
            yield from self._through_others(target, cls, [target.file])
        else:
            yield from self._by_name(target, [target.file])

    def _find_far(self, target: Function | Class) -> Iterator[ast.expr]:
        cls, name = target.outer, target.name
        if isinstance(cls, Class) and isinstance(target, Function):
            yield from self._through_self(target, cls, self.far_relatives(cls, name))
            yield from self._through_others(target, cls, self._files_for(cls, name)[1:])
        elif not isinstance(cls, Function):
            yield from self._by_name(target, self._facts.corpus.importers(target.file, [name])[1:])

    def far_relatives(self, cls: Class, name: str) -> Iterator[Class]:
        """The related classes in other files that mention `self.name`."""
        classes = self._facts.classes
        if not classes.is_widely_inherited(cls):
            near = set(classes.family(cls, name, within=cls.file))
            yield from (each for each in classes.family(cls, f"self.{name}") if each not in near)
        elif not _NOT_A_STEP.search(name):
            # There are too many to parse, so the text must show a way from `forward`.
            may_run = partial(screen.may_run, name=name, entries=self._facts.reach.entries)
            yield from classes.descendants(
                cls, f"self.{name}", where=lambda file: file is not cls.file and may_run(file.text)
            )

    def _by_name(self, target: Function | Class, files: list[File]) -> Iterator[ast.expr]:
        name = target.name
        for scope in _scopes_with(files, name, ("def ", "class ")):
            index = scope.index
            for node in [*index.loads.get(name, []), *index.attributes.get(name, [])]:
                if self._facts.names.resolve(node) is target:
                    yield node

    def _through_self(
        self, method: Function, cls: Class, family: Iterable[Class]
    ) -> Iterator[ast.expr]:
        classes = self._facts.classes
        for member in family:
            for node in member.own_attributes(method.name):
                is_super = isinstance(node.value, ast.Call)
                found = classes.method(member, method.name, inherited=is_super)
                is_heir = cls in classes.lineage(member)
                is_reached = found is method or bool(found and "super(" in found.text)
                if tree.is_load(node) and (is_reached if is_heir else not is_super):
                    yield node

    def _through_others(
        self, method: Function, cls: Class, files: list[File]
    ) -> Iterator[ast.expr]:
        is_ambiguous = (
            method.name in torchlib.TENSOR_ATTRIBUTES
            or method.is_property
            or _NOT_A_STEP.search(method.name)
        )
        for node in self._on_others(cls, method.name, files):
            if any(
                self.is_instance(value, cls)
                or (value.is_member and _is_of_any_class(value) and not is_ambiguous)
                for value in self._facts.values.of(node.value)
            ):
                yield node

    def outside(self, cls: Class, name: str) -> Iterator[ast.Attribute]:
        """Each `other.name` where `other` is not `self` but may be an instance of the class."""
        nodes = self._on_others(cls, name, self._files_for(cls, name))
        return (node for node in nodes if self.may_be(node.value, cls))

    def is_set_outside(self, cls: Class, name: str) -> bool:
        return not all(map(tree.is_load, self.outside(cls, name)))

    def _on_others(self, cls: Class, name: str, files: list[File]) -> Iterator[ast.Attribute]:
        for scope in _scopes_with(
            files, f".{name}", (" self", "(self", "[self", "=self", "super()")
        ):
            for node in scope.index.attributes.get(name, []):
                is_seen = scope.file is cls.file or scope.file in self.seeing(cls)
                is_candidate = is_seen or is_self(tree.root_of(node))
                if is_candidate and not is_self(node.value):
                    yield node

    def _files_for(self, cls: Class, name: str) -> list[File]:
        """The class's file, those that can see it, and the few with a `self.child.name`."""
        far = self._facts.corpus.reaching_through_children(cls.file, name, _FEW_FILES + 1)
        far = far if len(far) <= _FEW_FILES else []
        # One that defines the name has a class of its own in mind.
        strangers = [
            f for f in far if f"def {name}(" not in f.text and f"self.{name} =" not in f.text
        ]
        seeing = self.seeing(cls)
        if len(seeing) > _MANY_FILES:
            return list(dict.fromkeys([cls.file, *([] if _NOT_A_STEP.search(name) else far)]))
        return list(dict.fromkeys([*seeing, *strangers]))

    def seeing(self, cls: Class) -> dict[File, None]:
        """The files that import a class, a direct heir, or what builds it in its own file."""
        known = self._facts.corpus.cache.setdefault("seeing", {})
        if cls not in known:
            heirs = [name for _, name, _ in self._facts.corpus.heirs(cls.name)]
            names = [cls.name, *cls.builders, *heirs[:_FEW_FILES]]
            known[cls] = dict.fromkeys(self._facts.corpus.importers(cls.file, names))
        return known[cls]  # type: ignore[no-any-return]

    def may_be(self, receiver: ast.expr, cls: Class) -> bool:
        return any(
            self.is_instance(value, cls) or _is_of_any_class(value)
            for value in self._facts.values.of(receiver)
        )

    def is_known_to_be(self, receiver: ast.expr, cls: Class) -> bool:
        return any(self.is_instance(value, cls) for value in self._facts.values.of(receiver))

    def is_instance(self, value: Value, cls: Class) -> bool:
        return (
            value.kind in (Kind.MODULE, Kind.OBJECT)
            and isinstance(value.ref, Class)
            and self._facts.classes.are_related(value.ref, cls)
        )

    def _dynamic_references(self, cls: Class, name: str) -> Iterator[ast.expr]:
        for member in self._facts.classes.lineage(cls):
            for call in member.dynamic_reads:
                spellings = self._facts.values.spellings(call.args[1])
                if any(may_spell(spelling, name, cls) for spelling in spellings):
                    yield call

    def calls(self, function: Function) -> Iterator[ast.Call]:
        """The calls that run a function. Those of `__init__` construct its class or an heir."""
        cls = function.owner if isinstance(function.outer, Class) else None
        is_init = cls and function.name == "__init__"
        mentions = (
            self._constructions(cls, function) if cls and is_init else self.references(function)
        )
        return filter(None, map(tree.call_of, mentions))

    def _constructions(self, cls: Class, init: Function) -> Iterator[ast.expr]:
        classes = self._facts.classes
        yield from self.references(cls)
        for heir in classes.descendants(cls):
            if classes.method(heir, "__init__") is init:
                yield from self.references(heir)
            elif classes.method(heir, "__init__", inherited=True) is init:
                yield from heir.own_attributes("__init__")

    def passed(self, parameter: ast.arg) -> list[ast.expr]:
        """The arguments that the project passes for a parameter."""
        function = scope_of(parameter)
        if parameter not in self._passed and isinstance(function, Function):
            found = self._passed[parameter] = []
            for call in self.calls(function):
                if function.node.args.vararg is parameter:
                    found += call.args[len(function.positional) - bool(function.receiver) :]
                elif argument := function.bind(call).get(parameter):
                    found.append(argument)
        return self._passed.get(parameter, [])

    def from_callers(self, value: Value, hops: int = 3) -> list[Value]:
        """For a parameter, or what is inside one, the values that callers give it."""
        if not isinstance(value.node, ast.arg) or value.is_member or not hops:
            return [value]
        if (value, hops) not in self._given:
            self._given[value, hops] = self._find_given(value, value.node, hops)
        return self._given[value, hops]

    def _arguments_for(self, value: Value, parameter: ast.arg) -> list[ast.expr]:
        """What a helper hands back came from that one call, not from all its callers."""
        function = scope_of(parameter)
        if not isinstance(value.via, ast.Call) or not isinstance(function, Function):
            return self.passed(parameter)
        is_direct = self._facts.values.callee(value.via) is function
        argument = function.bind(value.via).get(parameter) if is_direct else None
        return [argument] if argument else []

    def _find_given(self, value: Value, parameter: ast.arg, hops: int) -> list[Value]:
        contents, found = self._facts.contents, []
        is_packed = tree.field_of(value.node) == "vararg"
        for argument in self._arguments_for(value, parameter):
            is_spread = isinstance(argument, ast.Starred)
            source = argument.value if isinstance(argument, ast.Starred) else argument
            given = self._facts.values.of(source)
            if is_packed and not value.depth:
                return [value]
            for level in reversed(range(value.depth - (is_packed and not is_spread))):
                place = None if level else value.place
                plain = [whole for whole in given if whole.kind is not Kind.MODULE]
                given = [
                    item
                    for whole in plain
                    for item in (
                        contents.items(whole) if place is None else contents.part(whole, place)
                    )
                ]
            found += [deeper for each in given for deeper in self.from_callers(each, hops - 1)]
        return unique(found) or [value]


def _is_of_any_class(value: Value) -> bool:
    is_generic = value.ref in (None, "torch.nn.Module") or (value.depth and value.dotted)
    return value.kind in (Kind.UNKNOWN, Kind.MODULE) and bool(is_generic)


def _scopes_with(files: list[File], word: str, not_after: tuple[str, ...]) -> Iterator[Scope]:
    """The scopes with a name, or `.name`, in code and not after certain text."""
    for file in files:
        text = file.text
        yield from file.scopes_at(
            at
            for at in file.find_all(word)
            if not _CONTINUES.match(text, at + len(word))
            and not (word[0] != "." and at and _CONTINUES.match(text, at - 1))
            and not text.endswith(not_after, 0, at)
        )
