"""The terms that the analysis answers in: `Value`, `Access`, `Use` and `Device`."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from enum import Enum, IntEnum, auto
from itertools import takewhile
from typing import NamedTuple

from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, Function, Scope, function_of, scope_of, self_class


class Kind(IntEnum):
    MODULE = auto()
    OBJECT = auto()
    """An instance of a class that is no Module."""
    PARAMETER = auto()
    BUFFER = auto()
    TENSOR = auto()
    METHOD = auto()
    """A bound method. The node is the expression that binds it."""
    FUNCTION = auto()
    CLASS = auto()
    LIST = auto()
    TUPLE = auto()
    DICT = auto()
    ITERABLE = auto()
    """Any other collection: a set, a deque, a view or an iterator."""
    CONSTANT = auto()
    """A number, string, array, device or other value that holds no tensor."""
    UNKNOWN = auto()


CONTAINERS = (Kind.LIST, Kind.TUPLE, Kind.DICT, Kind.ITERABLE)
TENSORS = (Kind.PARAMETER, Kind.BUFFER, Kind.TENSOR)


class Inside(Enum):
    ITEM = auto()
    """Any element, as iteration gives it."""
    VALUE = auto()
    """Any value of a dict."""

    __hash__ = object.__hash__  # That of `Enum` is written in Python, and is slow.


Step = Inside | int | str
"""One level into a container. A number is a place in a tuple, and a string a key of a dict."""
Path = tuple[Step, ...]
Calls = tuple[ast.Call, ...]
DEEPEST_PATH = 4
_MOST_VALUES = 64


class Value(NamedTuple):
    """Something that an expression may give."""

    kind: Kind
    node: ast.AST
    """Where it is made. For a function's parameter, it is whatever the callers pass."""
    ref: Scope | str | None = None
    """Its class or function: from the project, or by dotted name."""
    path: Path = ()
    """For a part of something opaque, where in `node` it is."""
    via: Calls = ()
    """The calls that returned it, the innermost last: two calls of a factory give two objects."""
    whole: Value | None = None
    """The outermost module that it was reached from along attributes and children."""

    @property
    def is_none(self) -> bool:
        return syntax.is_none(self.node)

    @property
    def dotted(self) -> str:
        return self.ref if isinstance(self.ref, str) else ""

    @property
    def is_self(self) -> bool:
        function = function_of(self.node) if isinstance(self.node, ast.arg) else None
        return function is not None and function.receiver is self.node and not self.path

    @property
    def is_argument(self) -> bool:
        """Whether only the callers of a function can tell what it is."""
        function = function_of(self.node) if isinstance(self.node, ast.arg) else None
        return function is not None and function.receiver is not self.node

    @property
    def is_member(self) -> bool:
        """Whether it was reached from `self`."""
        return self.whole is not None and self.whole.is_self

    @property
    def is_layer(self) -> bool:
        return self.kind in (Kind.MODULE, Kind.PARAMETER)

    @property
    def held(self) -> Inside:
        """The step to what a container holds, which for a dict is not what iteration gives."""
        return Inside.VALUE if self.kind is Kind.DICT else Inside.ITEM

    @property
    def site(self) -> ast.AST:
        """The outermost call that returned it, or else where it is made."""
        return self.via[0] if self.via else self.node


def has(values: Iterable[Value], *kinds: Kind) -> bool:
    return any(value.kind in kinds for value in values)


def only(values: Sequence[Value], *kinds: Kind) -> bool:
    return bool(values) and all(value.kind in kinds for value in values)


def at_most(values: Iterable[Value], node: ast.AST) -> list[Value]:
    """Some values; if they are very many, those that matter most and an unknown for the rest."""
    found = list(values)
    if len(found) <= _MOST_VALUES or len(found := list(dict.fromkeys(found))) <= _MOST_VALUES:
        return found
    known = sorted((v for v in found if v.kind is not Kind.UNKNOWN), key=lambda v: v.kind)
    return [*known[: _MOST_VALUES // 2], Value(Kind.UNKNOWN, node)]


def classes_of(values: Iterable[Value]) -> list[Class]:
    return [value.ref for value in values if isinstance(value.ref, Class)]


def functions_of(values: Iterable[Value]) -> list[Function]:
    return [value.ref for value in values if isinstance(value.ref, Function)]


def named(how: How, names: str) -> set[Pattern]:
    """The uses of one kind that have one of some names."""
    return {(how, name) for name in names.split()}


class Attribute(NamedTuple):
    cls: Class
    name: str

    def __str__(self) -> str:
        return f"{self.cls.name}.{self.name}"


class How(Enum):
    """What code does with a value. Each is worded to follow a place in the code."""

    CALL = "calls it"
    INDEX = "indexes it"
    SLICE = "slices it"
    ITERATE = "iterates over it"
    COUNT = "counts them, or picks one by its place"
    ASSUME = "takes all parts to be like those that it knows"
    INSPECT = "reads its size or type"
    TRUTH = "tests it"
    CONTAINS = "searches it"
    COMPARE = "compares it"
    TYPE_TEST = "tests its type"
    SHOW = "prints it"
    NUMBER = "reads it as a number"
    KEY = "uses it as a key or an index"
    OPERAND = "computes with it"
    MEET = "combines it with a tensor on the replica's device"
    MIX = "combines it with a tensor that stays on one device"
    ANY_DEVICE = "reads it from any device"
    MOVE = "moves it"
    TO_HOST = "reads it on the host"
    PLACE = "uses it as a device"
    MUTATE = "changes it in place"
    INITIALISE = "initialises it"
    ATTRIBUTE = "reads an attribute of it"
    METHOD = "calls a method of it"
    SET_MODE = "sets its mode"
    VISIT = "visits its parts"
    STORE = "stores it under another name"
    ADD = "puts it in a container"
    REGISTER = "registers it"
    TIE = "gives it other weights"
    WRAP = "wraps it"
    HOOK = "makes it a hook"
    OPTIMISE = "hands it to an optimiser"
    RETURN = "returns it to code out of sight"
    DISCARD = "ignores it"
    ASSIGN = "assigns it"
    DEFINE = "defines the name on a class"
    DELETE = "deletes it"
    EXISTS = "asks whether it exists"
    ESCAPE = "uses it in a way that dpfix cannot follow"

    __hash__ = object.__hash__


Pattern = How | tuple[How, str]
"""A kind of use, or one method, function or operator of that kind."""


class Use(NamedTuple):
    """One thing that happens to a value."""

    how: How
    node: ast.AST
    """The expression that gives the value there."""
    at: ast.AST
    """The operation."""
    name: str = ""
    """The attribute, method or function."""
    path: Path = ()
    """Where the value is in `node`, if that gives a container of it."""
    calls: Calls = ()
    """The calls that it was passed into on the way."""


class Access(NamedTuple):
    """One mention of an attribute, in any spelling."""

    how: How | None
    """None for a read. Else `ASSIGN`, `REGISTER`, `DEFINE`, `DELETE`, `EXISTS` or `ESCAPE`."""
    node: ast.AST
    receiver: ast.expr | None = None
    """Whose attribute it is. None where that cannot be told."""
    value: ast.AST | None = None
    """What is assigned or registered."""

    @property
    def is_read(self) -> bool:
        return self.how is None

    @property
    def is_write(self) -> bool:
        return self.how in (How.ASSIGN, How.REGISTER)

    @property
    def own_class(self) -> Class | None:
        """The class whose own code makes the access: on `self`, or in its body."""
        if self.how is How.DEFINE:
            return scope_of(self.node).owner
        return self_class(self.receiver) if self.receiver else None


class Search(IntEnum):
    """How far a question looks."""

    NEAR = auto()
    """The same file, and base classes."""
    NAMED = auto()
    """The whole project, but for code in other classes that computes an attribute's name."""
    PROJECT = auto()


class Callee(NamedTuple):
    function: Function
    skipped: int
    """How many leading parameters the call does not pass: 1 for a bound method."""

    def bind(self, call: ast.Call) -> dict[ast.arg, ast.expr]:
        """Match a call's arguments with the parameters, as far as no `*` hides their places."""
        placed = takewhile(lambda given: not isinstance(given, ast.Starred), call.args)
        bound = dict(zip(self.function.positional[self.skipped :], placed, strict=False))
        for parameter in self.function.signature.args + self.function.signature.kwonlyargs:
            if value := syntax.keyword(call, parameter.arg):
                bound[parameter] = value
        return bound


CallSite = tuple[Use, Callee | None]
"""Where a function is called. Without a `Callee`, it is handed to code out of sight."""


class Place(Enum):
    REPLICA = auto()
    """Where the running replica is."""
    REMEMBERED = auto()
    """Where the replica's code has put it by a device's stored name, which `fixed-device` mends."""
    FIXED = auto()
    """One device, whichever replica runs."""
    HOST = auto()
    UNKNOWN = auto()


ON_REPLICA = (Place.REPLICA, Place.REMEMBERED)


class Device(NamedTuple):
    """Where a tensor is."""

    place: Place
    anchor: ast.arg | None = None
    """On a replica, the input that it is beside. None stands for the module's weights."""
