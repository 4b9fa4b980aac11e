"""Whether a layer holds tensors, and whether they appear in checkpoints."""

import ast
from collections.abc import Iterator
from enum import IntEnum, auto

from dpfix.analysis.model import accesses, callees, contents, library, members
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import CONTAINERS, Attribute, Inside, Kind, Value
from dpfix.analysis.project import syntax, variables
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
        truths = q.truths(syntax.argument(value.node, 2, "persistent"), True)
        yield Weights.SAVED if True in truths else Weights.UNSAVED
    elif value.kind is Kind.PARAMETER:
        yield Weights.SAVED
    elif value.kind is Kind.TENSOR:  # A conversion that changes nothing gives the parameter itself.
        source = syntax.receiver_of(value.node) if isinstance(value.node, ast.Call) else None
        made = [v.node for v in q.values(source) if v.kind is Kind.PARAMETER] if source else []
        flags = (syntax.argument(node, 1, "requires_grad") for node in made)
        # One that trains is saved at the latest once `moved-parameter` has mended it.
        trains = all(q.truths(flag, True) == {True} for flag in flags)
        yield (Weights.SAVED if trains else Weights.UNKNOWN) if made else Weights.UNSAVED
    elif value.kind in CONTAINERS:
        known = [leaf for leaf, _ in contents.leaves(q, [value]) if leaf.kind is not Kind.UNKNOWN]
        # What a plain container holds is saved only once that is mended too.
        yield from (min(weights_of(q, leaf), Weights.UNKNOWN) for leaf in known)
    elif value.kind is Kind.UNKNOWN:
        yield Weights.UNKNOWN
    elif value.kind is Kind.MODULE and isinstance(value.ref, Class):
        yield from _of_class(q, value.ref, value.node)
    elif value.kind is Kind.MODULE and library.is_container(value.dotted):
        yield from (weights_of(q, part) for part in q.parts(value, Inside.ITEM))
    elif value.kind is Kind.MODULE:
        yield _of_layer(q, value.dotted, value.node if not value.path else None)


def _of_layer(q: Questions, dotted: str, call: ast.AST | None) -> Weights:
    layer = library.LAYERS.get(dotted)
    if layer and not layer.options:
        return Weights.SAVED if layer.has_weights else Weights.NONE
    if not layer or not isinstance(call, ast.Call) or syntax.is_spread(call):
        return Weights.UNKNOWN
    truths: set[bool | None] = set()
    for name, place, default in layer.options:
        truths |= q.truths(syntax.argument(call, place, name), default)
    return Weights.SAVED if True in truths else Weights.UNKNOWN if None in truths else Weights.NONE


def holds_tensors(q: Questions, value: Value) -> bool:
    return weights_of(q, value) is not Weights.NONE


@query("weights")
def _of_class(q: Questions, cls: Class, call: ast.AST) -> Iterator[Weights]:
    for base in q.classes.outside_bases(cls):
        is_filled_later = library.is_container(base)
        if base != "torch.nn.Module":
            yield Weights.UNKNOWN if is_filled_later else _of_layer(q, base, None)
    for member in q.classes.lineage(cls):
        for access in accesses.registrations(q, member):
            yield from (weights_of(q, value) for value in members.stored_by(q, access))
        for name in accesses.assigned_names(q.project, member):
            values = members.attribute_values(q, Attribute(cls, name))
            for given in (
                g for v in values if not _is_switched_off(q, v, call) for g in q.given(v)
            ):
                # A setting is as unknown as a child, but only a child gets called.
                if given.kind is not Kind.UNKNOWN or is_called(q, cls, name):
                    yield weights_of(q, given)


def _is_switched_off(q: Questions, value: Value, call: ast.AST) -> bool:
    """Whether a constructor makes something only `if flag`, and this call passes a false one."""
    flags = [variables.definitions(test) for test in syntax.conditions(value.site, "body")]
    if not (flags and isinstance(call, ast.Call) and not syntax.is_spread(call)):
        return False
    bound = [callee.bind(call) for callee in callees.callees(q, call) if callee]
    return any(q.truths(each[f], True) == {False} for each in bound for f in each if [f] in flags)


def is_called(q: Questions, cls: Class, name: str) -> bool:
    """Whether a class calls what an attribute holds, or a method of that."""
    found = (access.node for access in accesses.by_classes(q, q.classes.lineage(cls), name))
    return any(syntax.call_of(syntax.attribute_on(node) or node) for node in found)
