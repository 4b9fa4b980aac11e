"""Stored callables that keep the original module, and whether a replica can bind them anew."""

import ast
from collections.abc import Iterable

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.ownership import Owner
from dpfix.analysis.model.vocabulary import Attribute, Kind, Value, functions_of, has
from dpfix.analysis.project import variables
from dpfix.transforms.form import brief, require
from dpfix.transforms.shared import originals, per_replica

_STAY = (Kind.TENSOR, Kind.BUFFER)


def is_bound(facts: Facts, value: Value) -> bool:
    """Whether a callable reaches tensors through the module that made it, or through its parts."""
    return value.kind in (Kind.METHOD, Kind.FUNCTION) and bool(_needed(facts, value))


def kept_tensors(facts: Facts, callables: Iterable[Value]) -> list[ast.expr]:
    """Where callables use tensors that are no parameters, and so do not follow their module."""
    needed = [pair for each in callables for pair in _needed(facts, each)]
    return list(dict.fromkeys(node for node, value in needed if value.kind in _STAY))


def kept_modules(facts: Facts, callables: Iterable[Value]) -> list[tuple[ast.expr, Value]]:
    needed = [pair for each in callables for pair in _needed(facts, each)]
    return [(node, value) for node, value in needed if value.kind not in _STAY]


def _needed(facts: Facts, callable_: Value) -> list[tuple[ast.expr, Value]]:
    return [pair for pair in facts.kept(callable_) if facts.needs_replica(callable_, *pair)]


def check_can_rebind(facts: Facts, attribute: Attribute, callables: list[Value]) -> None:
    """A replica has its own copy of the module and of what that registers, and of nothing else."""
    originals.check_callables(facts, callables)
    for function in functions_of(callables):
        objects = [
            d for d in function.decorators if has(facts.values(getattr(d, "func", d)), Kind.CLASS)
        ]
        require(not (objects and not function.is_method), f"an object wraps `{function.name}`")
    for each in callables:
        originals.check_hides_no_layer(facts, (value for _, value in facts.kept(each)))
        require(not each.dotted.startswith("Tensor."), f"`{brief(each.node)}` is a tensor's method")
    for node, value in kept_modules(facts, callables):
        if not value.is_self:
            is_own = facts.owner_of(value, attribute.cls) is Owner.ITSELF
            require(is_own, f"it keeps `{brief(node)}`, which is not registered on the module")
            per_replica.check_stays_registered(facts, attribute.cls, variables.sole_value(node))
