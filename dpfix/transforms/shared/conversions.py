"""`nn.Parameter(t).to(device)` and its like, which give a plain tensor."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import Kind, only
from dpfix.analysis.project import syntax, variables

_CONVERSIONS = ("to", "cuda", "cpu", "type", "type_as", "float", "double", "half", "bfloat16")
_OTHER_THAN_FLOAT = {"from_numpy", "double", "float64", "half", "arange", "DoubleTensor"}


class Conversion(NamedTuple):
    store: ast.Attribute
    calls: list[ast.Call]
    """The outermost first."""
    made: ast.Call
    trains: bool | None
    """Whether the parameter requires gradients. None if that depends."""


def conversions(facts: Facts, store: ast.Attribute) -> Iterator[Conversion]:
    for calls, made in _chains(facts, store):
        if not _changes_nothing(calls, made):
            flag = syntax.keyword(made, "requires_grad") or next(iter(made.args[1:]), None)
            given = [g for value in facts.values(flag) for g in facts.given(value)] if flag else []
            truths = {
                bool(v.node.value) if isinstance(v.node, ast.Constant) else None for v in given
            }
            yield Conversion(
                store, calls, made, truths.pop() if len(truths) == 1 else None if truths else True
            )


def is_converted_parameter(facts: Facts, store: ast.Attribute) -> bool:
    """Whether a store gives a parameter that should train, be it registered or not."""
    is_frozen = any(each.trains is False for each in conversions(facts, store))
    return any(_chains(facts, store)) and not is_frozen


def _chains(facts: Facts, store: ast.Attribute) -> Iterator[tuple[list[ast.Call], ast.Call]]:
    for value in facts.values(store):
        node, calls = value.node, []
        while (
            value.kind is Kind.TENSOR
            and isinstance(node, ast.Call)
            and isinstance(node.func, ast.Attribute)
            and node.func.attr in _CONVERSIONS
        ):
            calls.append(node)
            node = node.func.value
        made = facts.values(node) if calls else ()
        if only(made, Kind.PARAMETER) and not made[0].whole and isinstance(made[0].node, ast.Call):
            yield calls, made[0].node


def _changes_nothing(calls: list[ast.Call], made: ast.Call) -> bool:
    """A conversion to what the data already is gives the parameter itself."""
    inner = [n for data in syntax.arguments(made)[:1] for n in variables.sources(data)]
    done = [node for node in inner if isinstance(node, ast.Call)]
    devices = {ast.unparse(d) for call in done if (d := syntax.keyword(call, "device"))}
    moves = {(syntax.last_name(call), *map(ast.unparse, syntax.arguments(call))) for call in done}
    moves |= {("to", device) for device in devices}
    is_plain = not _OTHER_THAN_FLOAT & set(map(syntax.last_name, inner)) and not any(
        syntax.keyword(c, "dtype") for c in done
    )
    is_on_host = not any(name in ("to", "cuda") for name, *_ in moves)
    moves |= {*[("float",)] * is_plain, *[("cpu",)] * is_on_host}
    return all(
        (syntax.last_name(c), *map(ast.unparse, syntax.arguments(c))) in moves for c in calls
    )
