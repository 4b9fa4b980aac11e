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
    return all(_is_so_already(call, inner) for call in calls)


def _is_so_already(call: ast.Call, inner: list[ast.AST]) -> bool:
    """`inner` is what the data is computed from."""
    name, given = syntax.last_name(call), syntax.arguments(call)
    done = [node for node in inner if isinstance(node, ast.Call)]
    devices = list(filter(None, (syntax.keyword(each, "device") for each in done)))
    alike = [syntax.arguments(each) for each in done if syntax.last_name(each) == name]
    alike += [[device] for device in devices if name == "to"]
    if any(len(each) == len(given) and all(map(syntax.same, each, given)) for each in alike):
        return True
    is_on_host = not devices and {"to", "cuda"}.isdisjoint(map(syntax.last_name, done))
    # A parameter that trains holds no whole numbers, whatever its data was made from.
    types = {syntax.last_name(d) for each in done if (d := syntax.keyword(each, "dtype"))}
    is_other = not _OTHER_THAN_FLOAT.isdisjoint(map(syntax.last_name, inner))
    is_float = types <= {"float", "float32"} and not is_other
    match name, given:
        case ("cpu", []) | ("to", [ast.Constant("cpu")]):
            return is_on_host
        case ("float", []) | ("to", [ast.Attribute(ast.Name(), "float" | "float32")]):
            return is_float
        case "type", [ast.Attribute(ast.Name(), "FloatTensor")]:
            return is_float and is_on_host
    return False


def _is_there_already(facts: Facts, calls: list[ast.Call], made: ast.Call) -> bool:
    """Data that was put on the program's device, and a parameter that is sent there too."""
    data, devices = syntax.argument(made, 0, "data"), list(map(facts.device_argument, calls))
    is_only_moved = all(
        d and len(syntax.arguments(c)) == 1 for c, d in zip(calls, devices, strict=True)
    )
    is_named = all(d and guesses.names_device(syntax.last_name(d)) for d in devices)
    return bool(data and is_only_moved and is_named and facts.places(data) == (Place.FIXED,))
