"""`nn.Parameter(t).to(device)` and its like, which give a plain tensor."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import guesses
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import Kind, Place, only
from dpfix.analysis.project import syntax, variables

_CONVERSIONS = ("to", "cuda", "cpu", "type", "type_as", "float", "double", "half", "bfloat16")
_OTHER_THAN_FLOAT = {"from_numpy", "double", "float64", "half", "DoubleTensor"}


class Conversion(NamedTuple):
    store: ast.Attribute
    calls: list[ast.Call]
    """The outermost first."""
    made: ast.Call
    trains: bool | None
    """Whether the parameter requires gradients. None if that depends."""


def conversions(facts: Facts, store: ast.Attribute) -> Iterator[Conversion]:
    for calls, made in _chains(facts, store):
        if not (_changes_nothing(calls, made) or _is_there_already(facts, calls, made)):
            truths = facts.truths(syntax.argument(made, 1, "requires_grad"), True)
            blocks = [n for outer in syntax.outward(calls[0]) for n in getattr(outer, "items", [])]
            if any(syntax.last_name(block.context_expr) == "no_grad" for block in blocks):
                truths = {False}
            yield Conversion(store, calls, made, truths.pop() if len(truths) == 1 else None)


def is_converted_parameter(facts: Facts, store: ast.Attribute) -> bool:
    """Whether a store gives a parameter that should train, be it registered or not."""
    is_frozen = any(each.trains is False for each in conversions(facts, store))
    return any(_chains(facts, store)) and not is_frozen


def _chains(facts: Facts, store: ast.Attribute) -> Iterator[tuple[list[ast.Call], ast.Call]]:
    for node in (value.node for value in facts.values(store) if value.kind is Kind.TENSOR):
        calls = []
        while isinstance(node, ast.Call) and (inner := syntax.receiver_of(node)):
            if syntax.last_name(node) not in _CONVERSIONS:
                break
            calls.append(node)
            node = inner
        made = facts.values(node) if calls else ()
        if only(made, Kind.PARAMETER) and not made[0].whole and isinstance(made[0].node, ast.Call):
            yield calls, made[0].node


def _changes_nothing(calls: list[ast.Call], made: ast.Call) -> bool:
    """A conversion to what the data already is gives the parameter itself."""
    inner = [node for data in syntax.arguments(made)[:1] for node in variables.sources(data)]
    done = [node for node in inner if isinstance(node, ast.Call)]
    same = set(map(_spelled, done))
    same |= {f"to({ast.unparse(d)})" for call in done if (d := syntax.keyword(call, "device"))}
    is_on_host = not any(each.startswith(("to(", "cuda(")) for each in same)
    # A parameter that trains holds no whole numbers, whatever its data was made from.
    types = {syntax.last_name(d) for call in done if (d := syntax.keyword(call, "dtype"))}
    is_float = types <= {"float", "float32"} and _OTHER_THAN_FLOAT.isdisjoint(
        map(syntax.last_name, inner)
    )
    same.update(["cpu()", "to('cpu')"] if is_on_host else [])
    same.update(["float()", "to(torch.float)", "to(torch.float32)"] if is_float else [])
    same.update(["type(torch.FloatTensor)"] if is_float and is_on_host else [])
    return same.issuperset(map(_spelled, calls))


def _is_there_already(facts: Facts, calls: list[ast.Call], made: ast.Call) -> bool:
    """Data that was put on the program's device, and a parameter that is sent there too."""
    data, devices = syntax.argument(made, 0, "data"), list(map(facts.device_argument, calls))
    is_only_moved = all(
        d and len(syntax.arguments(c)) == 1 for c, d in zip(calls, devices, strict=True)
    )
    is_named = all(d and guesses.names_device(syntax.last_name(d)) for d in devices)
    return bool(data and is_only_moved and is_named and facts.places(data) == (Place.FIXED,))


def _spelled(call: ast.Call) -> str:
    return f"{syntax.last_name(call)}({', '.join(map(ast.unparse, syntax.arguments(call)))})"
