"""What an expression may hold, as far as replication cares."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from enum import IntEnum, auto
from typing import NamedTuple

from dpfix.analysis import tree
from dpfix.analysis.scopes import Scope


class Kind(IntEnum):
    MODULE = auto()
    OBJECT = auto()
    """An instance of a project class that is no Module."""
    PARAMETER = auto()
    BUFFER = auto()
    TENSOR = auto()
    METHOD = auto()
    """A bound method. The node is the `receiver.method` expression."""
    FUNCTION = auto()
    CLASS = auto()
    LIST = auto()
    TUPLE = auto()
    SET = auto()
    DICT = auto()
    CONSTANT = auto()
    """A number, string, device or other value that holds no tensor."""
    UNKNOWN = auto()


CONTAINERS = (Kind.LIST, Kind.TUPLE, Kind.SET, Kind.DICT)
TENSORS = (Kind.PARAMETER, Kind.BUFFER, Kind.TENSOR)


class Value(NamedTuple):
    kind: Kind
    node: ast.AST
    """Where the value is made."""
    ref: Scope | str | None = None
    """Its class or function: from the project, or by dotted name."""
    via: ast.AST | None = None
    """The call that returned it: two calls of one factory give two objects."""
    depth: int = 0
    """For the contents of something opaque, how many levels inside `node` they are."""
    place: int | None = None
    """For a part of an opaque tuple, which one."""
    part_of: Value | None = None
    """The module, not reached from `self`, that it is a child or slice of."""
    is_member: bool = False
    """Whether it was reached from `self` along attributes and children, so is registered."""

    @property
    def is_container(self) -> bool:
        return self.kind in CONTAINERS

    @property
    def is_none(self) -> bool:
        return tree.is_none(self.node)

    @property
    def dotted(self) -> str:
        return self.ref if isinstance(self.ref, str) else ""

    def as_part(self, part: Value) -> Value:
        """Mark something that is taken out of this value."""
        if self.kind not in (Kind.MODULE, Kind.UNKNOWN) or self.is_member or part.is_container:
            return part
        return part._replace(part_of=self.part_of or self)

    def is_same_object(self, other: Value) -> bool:
        return (self.node, self.depth, self.place) == (other.node, other.depth, other.place) and (
            self.via is other.via or None in (self.via, other.via)
        )


def unique(values: Iterable[Value]) -> list[Value]:
    return list(dict.fromkeys(values))


def has(values: Iterable[Value], *kinds: Kind) -> bool:
    return any(value.kind in kinds for value in values)


def only(values: list[Value], *kinds: Kind) -> bool:
    return bool(values) and all(value.kind in kinds for value in values)
