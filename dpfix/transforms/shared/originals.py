"""Code that runs on the original module until a fix hands it a replica, and may need the original.

A replica has no `Parameter`, no gradients and no weights in its `state_dict`, and is thrown away.
"""

import ast
from collections.abc import Iterable
from itertools import islice

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.results import wrapped_by
from dpfix.analysis.model.vocabulary import How, Kind, Use, Value, classes_of, functions_of, has
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Function, file_of
from dpfix.transforms.form import require, where

_MOST_FUNCTIONS = 100
_LOOKUPS = ("parameters", "named_parameters")


def check_use(facts: Facts, use: Use, layers: list[Value]) -> None:
    """One use of a layer that a container holds."""
    is_lookup = use.name in _LOOKUPS and not (
        _is_here(facts, use.at) and facts.is_replica(use.node)
    )
    is_tested = use.how is How.TYPE_TEST and has(layers, Kind.PARAMETER)
    is_key = use.how is How.KEY and any(value.is_layer for value in facts.values(use.node))
    is_needed = is_lookup or is_tested or is_key or use.name in ("id", "grad", "state_dict")
    reason = f"{where(use.node)} {use.how.value}, and needs the original for that"
    require(not (is_needed and facts.runs(use.at)), reason)


def check_layers(facts: Facts, layers: Iterable[Value]) -> None:
    forwards = (facts.classes.method(cls, "forward") for cls in classes_of(layers))
    _check_reads(facts, _reached(facts, filter(None, forwards)))


def check_callables(facts: Facts, callables: Iterable[Value]) -> None:
    parts = [[each, *facts.origins(wrapped_by(each))] for each in callables]
    for functions in (_reached(facts, functions_of(values)) for values in parts):
        _check_reads(facts, functions)
        nodes = [node for function in functions for node in syntax.walk_body(function.node)]
        # With a layer in it, it failed on replicas, so had nothing to lose.
        called = [value for node in nodes for value in facts.called(node)]
        layers = [
            v for v in called if v.kind is Kind.MODULE or (v.kind is Kind.UNKNOWN and v.whole)
        ]
        if not any(map(facts.holds_tensors, layers)):
            for node in (node for node in nodes if isinstance(node, ast.Attribute)):
                require(not syntax.is_store(node), f"{where(node)} sets what a replica would lose")


def _check_reads(facts: Facts, functions: list[Function]) -> None:
    for function in functions:
        if not knows_replicas(function):
            names = ("state_dict", "grad", *(() if _is_here(facts, function.node) else _LOOKUPS))
            for node in (node for name in names for node in function.index.attributes[name]):
                is_outside = facts.names.dotted(node)  # `torch.autograd.grad`
                require(is_outside, f"{where(node)} reads `{node.attr}`, which a replica lacks")


def knows_replicas(function: Function) -> bool:
    return "_former_parameters" in {*function.index.spelled, *function.index.attributes}


def _is_here(facts: Facts, node: ast.AST) -> bool:
    """In this file, `parameter-lookup` goes on to mend a lookup."""
    return file_of(node) is facts.module.file


def _reached(facts: Facts, functions: Iterable[Function]) -> list[Function]:
    found = list(dict.fromkeys(functions))
    for function in islice(found, _MOST_FUNCTIONS):
        callees = (callee for call in function.all_calls() for callee in facts.callees(call))
        found += dict.fromkeys(c.function for c in callees if c and c.function not in found)
    return found
