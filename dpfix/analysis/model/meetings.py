"""Follows a tensor, and those computed from it, to where it meets one on the replica's device."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dpfix.analysis.model import callees, devices, library, reach
from dpfix.analysis.model.library import Made
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Path, Place, Use
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import scope_of, self_class

_COMPUTES = (How.OPERAND, How.INDEX, How.SLICE, How.COMPARE, How.KEY, How.MUTATE)


def journey(
    q: Questions, node: ast.AST, path: Path = (), *, is_fixed: bool = False, is_placed: bool = False
) -> list[Use]:
    """The uses of a tensor and of what is computed from it, until that is on the replica's device.

    An operation with a tensor of the replica is a `MEET`, and with any other tensor a `MIX`.
    Only a change of the tensor's own memory is a `MUTATE`. `is_fixed` says that it may be on a
    GPU, where it cannot index another's tensors as one on the host can. `is_placed` says that the
    replica's own code has put it on a device, which otherwise would count as the replica's;
    then the journey goes on past each meeting.
    """
    own = set(q.follow(node, path, carry=lambda use: _views(q, use)))
    found = []
    for use in q.follow(node, path, carry=lambda use: _computed(q, use, is_placed)):
        is_running = reach.runs(q, use.at) or bool(use.calls)
        if use.how is How.MUTATE and use in own:
            found.append(use)
        if use.how not in _COMPUTES or not is_running:
            found += [use] * is_running
        elif _is_met(q, use, is_placed):
            is_harmless = use.how is How.KEY and not is_fixed
            is_there = not (use.path or is_placed or use.node is node) and devices.is_on_replica(
                q, use.node
            )
            if is_harmless or is_there or devices.is_host_scalar(q, use.node):
                found.append(use._replace(how=How.ANY_DEVICE))
            else:
                found.append(use._replace(how=How.MEET))
        else:
            found += [use._replace(how=How.MIX)] * bool(companions(q, use))
    return found


def _is_met(q: Questions, use: Use, is_placed: bool = False) -> bool:
    there = {Place.REPLICA} if is_placed else {Place.REPLICA, Place.REMEMBERED}
    return _is_given_to_weights(q, use) or any(
        there & {*devices.places(q, n)} for n in partners(q, use)
    )


def _is_given_to_weights(q: Questions, use: Use) -> bool:
    layers = q.values(use.at.func) if isinstance(use.at, ast.Call) else ()
    known = [library.LAYERS.get(layer.dotted) for layer in layers if layer.kind is Kind.MODULE]
    return any(
        layer
        and (
            layer.weights is True
            or layer.is_container
            or any(o.default for o in layer.weights or ())
        )
        for layer in known
    )  # type: ignore[union-attr]


def partners(q: Questions, use: Use) -> list[ast.expr]:
    """The other operands of an operation that must be on the same device."""
    at, found = use.at, list[ast.expr]()
    match at:
        case ast.BinOp():
            found = [at.left, at.right]
        case ast.Compare(ops=[ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]):
            pass
        case ast.Compare():
            found = [at.left, *at.comparators]
        case ast.AugAssign():
            found = [at.target, at.value]
        case ast.Subscript() if use.how is How.KEY:
            found = [at.value]
        case ast.Subscript():
            found = at.slice.elts if isinstance(at.slice, ast.Tuple) else [at.slice]
        case ast.Call():
            signature = callees.signature_of(q, at)
            given = callees.operands(at, signature) if signature else at.args
            found = [
                node
                for node in [*given, *(keyword.value for keyword in at.keywords)]
                if not signature
                or callees.role_of(q, node, at, signature) in (How.OPERAND, How.MUTATE)
            ]
    flat = [e for n in found for e in (n.elts if isinstance(n, ast.List | ast.Tuple) else [n])]
    is_listed = bool(use.path) and not isinstance(use.node, ast.List | ast.Tuple)
    return [node for node in flat if node is not use.node or is_listed]


def companions(q: Questions, use: Use) -> list[ast.expr]:
    """The other operands that stay on one device. An index on the host goes with any."""
    is_index = use.how in (How.INDEX, How.SLICE)
    return [
        node
        for node in partners(q, use)
        if node is not use.node
        and (
            Place.FIXED in devices.places(q, node)
            or (Place.HOST in devices.places(q, node) and not is_index)
        )
        and not devices.is_host_scalar(q, node)
    ]


def _views(q: Questions, use: Use) -> list[ast.AST]:
    """What shares the tensor's memory."""
    at = use.at
    signature = callees.signature_of(q, at) if isinstance(at, ast.Call) else None
    if signature and isinstance(at, ast.Call):
        is_first = callees.operands(at, signature)[:1] == [use.node]
        return [at] * (is_first and signature.made is Made.VIEW and use.how is not How.MOVE)
    if use.how is How.ITERATE:
        return (
            list(at.elts) if isinstance(at, ast.Tuple | ast.List) else [getattr(at, "target", at)]
        )
    is_part = use.how is How.ATTRIBUTE and use.name in library.TENSOR_PROPERTIES
    return [at] * (use.how in (How.INDEX, How.SLICE) or is_part)


def _computed(q: Questions, use: Use, is_placed: bool) -> list[ast.AST]:
    """What is on the tensor's device because it was computed from it."""
    if use.how is How.ITERATE and isinstance(use.at, ast.Call):
        return [use.at]
    if use.how not in _COMPUTES:
        return _views(q, use)
    if use.how in (How.MUTATE, How.KEY) or (_is_met(q, use) and not is_placed):
        return []
    if isinstance(use.at, ast.AugAssign):
        target = use.at.target
        return list(variables.uses(target)) if isinstance(target, ast.Name) else []
    is_test = isinstance(use.at, ast.Compare) and not partners(q, use)
    signature = callees.signature_of(q, use.at) if isinstance(use.at, ast.Call) else None
    is_free = is_test or (signature and signature.gives is Kind.CONSTANT)
    return [] if is_free or (not is_placed and devices.is_host_scalar(q, use.at)) else [use.at]


def attributes_behind(q: Questions, node: ast.expr) -> Iterator[Attribute | None]:
    """The plain tensor attributes that an operand is computed from. None stands for any other."""
    for source in variables.sources(node):
        if isinstance(source, ast.Attribute) and devices.places(q, source):
            cls = self_class(source.value)
            if source.attr not in library.TENSOR_PROPERTIES:
                yield Attribute(cls, source.attr) if cls else None
        elif isinstance(source, ast.Call) and (signature := callees.signature_of(q, source)):
            is_made = signature.lands is library.Lands.HOST and not syntax.keyword(source, "device")
            yield from [None] * is_made
        elif isinstance(source, ast.Name | ast.Call) and devices.places(q, source):
            found = variables.definitions(source) if isinstance(source, ast.Name) else [source]
            is_local = all(
                isinstance(b, ast.Name) and scope_of(b) is scope_of(source) for b in found
            )
            yield from [None] * (not is_local)
