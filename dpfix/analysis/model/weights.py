"""Whether a layer holds tensors, and whether they appear in checkpoints."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from enum import IntEnum, auto

from dpfix.analysis.model import accesses, contents, library, members
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import CONTAINERS, TENSORS, Attribute, Inside, Kind, Value
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class
from dpfix.analysis.solver import query


class Weights(IntEnum):
    """A module has the greatest of what its parts have."""

    NONE = auto()
    UNSAVED = auto()
    """Tensors that are in no checkpoint."""
    UNKNOWN = auto()
    SAVED = auto()


def weights_of(q: Questions, value: Value) -> Weights:
    return max(_weights(q, value._replace(whole=None)), default=Weights.NONE)


@query("weights")
def _weights(q: Questions, value: Value) -> Iterator[Weights]:
    if value.kind is Kind.BUFFER:
        call = value.node if isinstance(value.node, ast.Call) else None
        flag = call and (syntax.keyword(call, "persistent") or next(iter(call.args[2:]), None))
        yield from (
            Weights.SAVED if is_set else Weights.UNSAVED for is_set in _truth(q, flag, True)
        )
    elif value.kind in TENSORS:
        yield Weights.SAVED if value.kind is Kind.PARAMETER else Weights.UNSAVED
    elif value.kind in CONTAINERS:
        yield from (
            weights_of(q, v) for v, _ in contents.leaves(q, [value]) if v.kind is not Kind.UNKNOWN
        )
    elif value.kind is Kind.UNKNOWN:
        yield Weights.UNKNOWN
    elif value.kind is Kind.MODULE and isinstance(value.ref, Class):
        yield from _of_class(q, value.ref)
    elif value.kind is Kind.MODULE and library.is_container(value.dotted):
        yield from (weights_of(q, part) for part in q.parts(value, Inside.ITEM))
    elif value.kind is Kind.MODULE:
        yield _of_layer(q, value.dotted, value.node if not value.path else None)


def _of_layer(q: Questions, dotted: str, call: ast.AST | None) -> Weights:
    layer = library.LAYERS.get(dotted)
    if layer and isinstance(layer.weights, bool):
        return Weights.SAVED if layer.weights else Weights.NONE
    if not layer or not isinstance(call, ast.Call) or syntax.is_spread(call):
        return Weights.UNKNOWN
    found = [Weights.NONE]
    for name, place, default in layer.weights:  # type: ignore[union-attr]
        truth = _truth(
            q, syntax.keyword(call, name) or next(iter(call.args[place:]), None), default
        )
        found.append(
            Weights.SAVED if True in truth else Weights.UNKNOWN if None in truth else Weights.NONE
        )
    return max(found)


def _truth(q: Questions, option: ast.expr | None, default: bool) -> set[bool | None]:
    """Whether an option may be set: to a tensor, or to a true constant. None for unknown."""
    values = [given for value in q.values(option) for given in q.given(value)] if option else []
    return {
        bool(v.node.value)
        if isinstance(v.node, ast.Constant)
        else True
        if v.kind in TENSORS
        else None
        for v in values
    } or {default}


@query("weights")
def _of_class(q: Questions, cls: Class) -> Iterator[Weights]:
    for base in q.classes.outside_bases(cls):
        is_filled_later = library.is_container(base)
        if base != "torch.nn.Module":
            yield Weights.UNKNOWN if is_filled_later else _of_layer(q, base, None)
    for member in q.classes.lineage(cls):
        for access in accesses.registrations(q, member):
            yield from (weights_of(q, value) for value in members.stored_by(q, access))
        for name in accesses.assigned_names(q.project, member):
            for value in members.attribute_values(q, Attribute(cls, name)):
                # A setting is as unknown as a child, but only a child gets called.
                if value.kind is not Kind.UNKNOWN or is_called(q, cls, name):
                    yield from (weights_of(q, given) for given in q.given(value))


def is_called(q: Questions, cls: Class, name: str) -> bool:
    """Whether a class calls what an attribute holds, or a method of that."""
    found = [
        a.node for c in q.classes.lineage(cls) for a in accesses.own_accesses(q.project, c, name)
    ]
    return any(syntax.call_of(syntax.attribute_on(node) or node) for node in found)
