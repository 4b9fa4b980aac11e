"""Stored callables that keep the original module, and whether a replica can bind them anew."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.ownership import Owner
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Search, Value
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import own_name, scope_of
from dpfix.transforms.form import brief, require, where

_STAY = (Kind.TENSOR, Kind.BUFFER)


def is_bound(facts: Facts, value: Value) -> bool:
    """Whether a callable reaches tensors through the module that made it, or through its parts."""
    is_callable = value.kind in (Kind.METHOD, Kind.FUNCTION)
    return is_callable and any(facts.needs_replica(value, *each) for each in facts.kept(value))


def kept_tensors(facts: Facts, callables: Iterable[Value]) -> list[ast.expr]:
    """Where callables use tensors that are no parameters, and so do not follow their module."""
    found = [
        n
        for each in callables
        for n, v in facts.kept(each)
        if v.kind in _STAY and facts.needs_replica(each, n, v)
    ]
    return list(dict.fromkeys(found))


def keeps_module(facts: Facts, callable_: Value) -> bool:
    return any(
        v.kind not in _STAY and facts.needs_replica(callable_, n, v)
        for n, v in facts.kept(callable_)
    )


def check_can_rebind(facts: Facts, attribute: Attribute, callables: Iterable[Value]) -> None:
    """A replica has its own copy of the module and of what that registers, and of nothing else."""
    for callable_ in callables:
        for node, value in facts.kept(callable_):
            if (
                not value.is_self
                and value.kind not in _STAY
                and facts.needs_replica(callable_, node, value)
            ):
                owner = facts.owner_of(value, attribute.cls)
                require(
                    owner is Owner.ITSELF,
                    f"it keeps `{brief(node)}`, which is not registered on the module",
                )
                _check_stays_registered(facts, attribute, variables.sole_value(node))


def _check_stays_registered(facts: Facts, attribute: Attribute, node: ast.expr) -> None:
    """A layer that is replaced after the callable took it has no copy on a replica."""
    origins = variables.sources(node)
    targets = [t for origin in origins for t in syntax.targets_of(origin)]
    for name in dict.fromkeys(filter(None, map(own_name, [*origins, *targets]))):
        accesses = list(facts.accesses(Attribute(attribute.cls, name), Search.NEAR))
        changes = [a.node for a in accesses if not a.is_read and a.how is not How.EXISTS]
        changes += [
            use.at
            for access in accesses
            for use in (facts.deep_uses(access.node) if access.is_read else ())
            if use.how is How.MUTATE
            and not isinstance(use.at, ast.Call)
            and use.name not in ("data", "requires_grad")
        ]
        for change in changes:
            is_earlier = scope_of(change) is scope_of(node) and syntax.start(change) < syntax.start(
                node
            )
            is_earlier = (
                is_earlier
                or (scope_of(change).name == "__init__"
                and scope_of(change) is not scope_of(node))
            )
            require(
                is_earlier or syntax.exclude_each_other(change, node),
                f"{where(change)} replaces what it keeps, which a replica then has no copy of",
            )
