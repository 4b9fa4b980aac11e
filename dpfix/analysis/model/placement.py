"""Devices that code names outright or remembers, and the layers that it puts on them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from dpfix.analysis.model import callees, guesses, spelling
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import TENSORS, How, Kind, Value, has
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, Scope, default_of, own_name
from dpfix.analysis.solver import query

CURRENT, HOST, UNKNOWN = "cuda", "cpu", "?"
"""Labels for devices. A numbered GPU's is like `cuda:0`."""


@query("placement")
def labels(q: Questions, node: ast.AST) -> Iterator[str]:
    """Which devices an expression may name."""
    for value in q.values(node):
        default = default_of(value.node)
        is_current = default is not None and CURRENT in labels(q, default)
        for given in q.given(value):
            # Nobody may pass anything else than the default.
            if not (given.node is value.node and value.is_argument and is_current):
                yield from _labels(q, given)


def _labels(q: Questions, value: Value) -> Iterator[str]:
    made = value.node
    if value.dotted == "torch.device" and isinstance(made, ast.Call) and not value.path:
        parts = [labels(q, part) for part in syntax.arguments(made)]
        yield from parts[-1] if parts else ()
    elif isinstance(made, ast.Constant):
        if type(made.value) is int:
            yield f"cuda:{made.value}" if made.value >= 0 else HOST
        elif isinstance(made.value, str) and re.fullmatch(r"cpu|cuda(:\d+)?", made.value):
            yield made.value
    elif (
        any(
            pattern.removeprefix("(?:").startswith("cuda:")
            for pattern in spelling.patterns(q, made)
        )
        and not value.is_argument
    ):
        names = [syntax.last_name(node) for node in variables.sources(made)]
        yield (
            CURRENT
            if {"current_device", "device", "get_device"} & {*names}
            else f"cuda:{ast.unparse(made)}"
        )
    elif syntax.last_name(made) == "current_device":
        yield CURRENT
    elif value.kind in (Kind.UNKNOWN, Kind.CONSTANT):
        yield UNKNOWN


def gpus(q: Questions, node: ast.AST) -> set[str]:
    return {label for label in labels(q, node) if label.startswith("cuda:")}


def is_configured(q: Questions, node: ast.expr) -> bool:
    """`self.args.device` and the like: one device, chosen for the whole run."""
    if not isinstance(node, ast.Attribute | ast.Subscript):
        return False
    key = node.attr if isinstance(node, ast.Attribute) else syntax.string_of(node.slice)
    is_settings = key == "device" and guesses.names_settings(syntax.last_name(node.value))
    return (
        is_settings
        and not has(q.values(node.value), Kind.MODULE, *TENSORS)
        and UNKNOWN in labels(q, node)
    )


def device_argument(q: Questions, call: ast.Call) -> ast.expr | None:
    """The argument that says where a call puts something."""
    if device := syntax.keyword(call, "device"):
        return device
    is_move = (
        isinstance(call.func, ast.Attribute) and call.func.attr in ("to", "cuda") and call.args
    )
    signature = callees.signature_of(q, call) if is_move else None
    if signature and signature.rest is How.PLACE and callees.is_move(q, call, signature):
        return call.args[0]
    return None


def moves_a_module(q: Questions, call: ast.Call) -> bool:
    moved = (
        call.func.value
        if isinstance(call.func, ast.Attribute) and call.func.attr in ("to", "cuda", "cpu")
        else call
    )
    return any(
        value.kind is Kind.MODULE
        or (value.is_member and value.kind is Kind.UNKNOWN and isinstance(value.node, ast.Call))
        for value in q.values(moved)
    )


def layer_devices(q: Questions, scope: Scope) -> set[str]:
    """The different devices that a class or function puts single layers on."""
    found = set()
    for call in (call for inner in scope.walk() for call in inner.index.calls):
        device, name = device_argument(q, call), syntax.last_name(call)
        is_whole = isinstance(call.func, ast.Attribute) and any(
            v.is_self for v in q.values(call.func.value)
        )
        if (
            (device or name in ("cpu", "cuda"))
            and not is_whole
            and has(q.values(call), Kind.MODULE)
        ):
            found.add(_label(q, device) if device else name)
    return found


def _label(q: Questions, device: ast.expr) -> str:
    origins = [value.node for value in q.values(device)]
    if len(origins) == 1 and isinstance(origins[0], ast.arg):
        return origins[0].arg
    if numbered := gpus(q, device):
        return min(numbered)
    return syntax.string_of(device) or own_name(device) or ast.unparse(variables.sole_value(device))


def is_split(q: Questions, scope: Scope) -> bool:
    """Whether code is written for several devices at once."""
    if len(layer_devices(q, scope) - {CURRENT}) > 1:
        return True
    scopes = list(scope.walk())
    named = [d for inner in scopes for call in inner.index.calls if (d := device_argument(q, call))]
    written = {
        label for d in named if not own_name(d) and len(found := gpus(q, d)) == 1 for label in found
    }
    remembered = {name for d in named if guesses.names_device(name := own_name(d) or "")}
    has_map = isinstance(scope, Class) and any("device_map" in s.index.attributes for s in scopes)
    return len(written) > 1 or len(remembered) > 1 or has_map
