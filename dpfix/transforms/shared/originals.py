"""Code that runs on the original module until a fix hands it a replica, and may need the original.

A replica has no `Parameter`, no gradients and no weights in its `state_dict`, and is thrown away.
"""

import ast
from collections.abc import Iterable
from itertools import islice

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.members import attribute_values
from dpfix.analysis.model.results import wrapped_by
from dpfix.analysis.model.vocabulary import (
    TENSORS,
    Calls,
    How,
    Kind,
    Place,
    Use,
    Value,
    classes_of,
    functions_of,
    has,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Function, file_of, in_same_scope, own_name
from dpfix.transforms.form import brief, require, where
from dpfix.transforms.shared.stored_tensors import is_moved_by_its_fix

_MOST_FUNCTIONS = 100
_LACKING = ("grad", "state_dict", "get_parameter")
LOOKUPS = ("parameters", "named_parameters")


def check_use(facts: Facts, use: Use, layers: list[Value]) -> None:
    """One use of a layer that a container holds."""
    is_lookup = use.name in LOOKUPS and not (
        _is_mended(facts, use.at) and facts.is_replica(use.node)
    )
    is_tested = use.how is How.TYPE_TEST and has(layers, Kind.PARAMETER)
    is_key = use.how is How.KEY and any(value.is_layer for value in facts.values(use.node))
    is_needed = is_lookup or is_tested or is_key or use.name in ("id", *_LACKING)
    reason = f"{where(use.node)} {use.how.value}, and needs the original for that"
    require(not (is_needed and facts.runs(use.at)), reason)


def check_layers(facts: Facts, layers: Iterable[Value]) -> None:
    forwards = (facts.classes.method(cls, "forward") for cls in classes_of(layers))
    check_functions(facts, filter(None, forwards))


def check_functions(facts: Facts, functions: Iterable[Function]) -> None:
    _check_reads(facts, reached(facts, functions))


def check_callables(facts: Facts, callables: Iterable[Value]) -> None:
    parts = [[each, *facts.origins(wrapped_by(each))] for each in callables]
    for functions in (reached(facts, functions_of(values)) for values in parts):
        _check_reads(facts, functions)
        nodes = [node for function in functions for node in syntax.walk_body(function.node)]
        # With a layer in it, it failed on replicas, so had nothing to lose.
        called = [value for node in nodes for value in facts.called(node)]
        layers = [
            v for v in called if v.kind is Kind.MODULE or (v.kind is Kind.UNKNOWN and v.whole)
        ]
        for node in [] if any(map(facts.holds_tensors, layers)) else nodes:
            require(
                not _changes_state(facts, node), f"{where(node)} sets what a replica would lose"
            )


def _changes_state(facts: Facts, node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute):
        is_tensor = syntax.is_load(node) and has(facts.values(node), *TENSORS)
        return syntax.is_store(node) or (is_tensor and facts.use_at(node).how is How.MUTATE)
    return isinstance(node, ast.Call) and syntax.last_name(node) == "setattr"


def _check_reads(facts: Facts, functions: list[Function]) -> None:
    for function in (each for each in functions if not knows_replicas(each)):
        for node in syntax.walk_body(function.node):
            name = syntax.last_name(node) if isinstance(node, ast.Attribute | ast.Name) else ""
            is_lookup = name in LOOKUPS and not _is_mended(facts, node)
            is_own = isinstance(node, ast.Attribute) and not facts.names.dotted(node)
            is_tested = name == "Parameter" and not syntax.call_of(node)
            is_lacking = is_tested or (is_own and (is_lookup or name in _LACKING))
            require(not is_lacking, f"{where(node)} needs `{name}`, which a replica lacks")


def _is_mended(facts: Facts, lookup: ast.AST) -> bool:
    """In this file `parameter-lookup` goes on to mend it, unless the code tells weights apart."""
    names = set(map(syntax.last_name, syntax.walk(syntax.statement_of(lookup))))
    is_picky = names & {"requires_grad", "isinstance", "hasattr", "getattr", "id"}
    return file_of(lookup) is facts.module.file and not is_picky


def knows_replicas(function: Function) -> bool:
    return "_former_parameters" in {*function.index.spelled, *function.index.attributes}


def reached(facts: Facts, functions: Iterable[Function]) -> list[Function]:
    found = list(dict.fromkeys(functions))
    for function in islice(found, _MOST_FUNCTIONS):
        called = [c.function for call in function.all_calls() for c in facts.callees(call) if c]
        for name in function.index.attributes if function.owner else ():
            method = function.owner and facts.classes.method(function.owner, name)
            called += [method] if method and method.is_property else []
        found += dict.fromkeys(each for each in called if each not in found)
    return found


def stays_behind(facts: Facts, use: Use) -> bool:
    """Whether a tensor meets others that no replica copies: a global's, or a plain object's."""
    for node in (each for each in facts.companions(use) if _is_kept(facts, each)):
        # `plain-tensor` moves only what the class itself stores.
        for attribute in (
            facts.attributes_behind(node) if facts.places(node) == (Place.FIXED,) else ()
        ):
            if not attribute or all(value.is_none for value in attribute_values(facts, attribute)):
                return True
    calls = [call for call in (*use.calls, use.at) if isinstance(call, ast.Call)]
    for node in (n for call in calls for n in (call.func, syntax.receiver_of(call)) if n):
        for value in (each for each in facts.origins(node) if not each.is_self):
            is_global = value.kind is Kind.MODULE and not (
                value.is_member or facts.is_replica(node)
            )
            if (is_global or value.kind is Kind.OBJECT) and facts.holds_tensors(
                value._replace(kind=Kind.MODULE)
            ):
                return True
    return False


def _is_kept(facts: Facts, node: ast.expr) -> bool:
    """What a function computes from its arguments alone is wherever those are."""
    for each in variables.sources(node):
        is_outside = any(not in_same_scope(b, each) for b in variables.definitions(each))
        is_data = is_outside and not syntax.call_of(each) and has(facts.values(each), *TENSORS)
        if (own_name(each) or is_data) and not is_moved_by_its_fix(facts, each):
            return True
    return False


def check_may_follow(facts: Facts, placement: ast.AST, calls: Calls = ()) -> None:
    """What a call puts on a device will be on the replica's, which all that it meets must be."""
    for use in facts.journey(placement, (), calls, is_placed=True):
        is_needed = stays_behind(facts, use) or _was_told_the_device(facts, use)
        require(not is_needed, f"{where(use.node)} needs it on that device")


def _was_told_the_device(facts: Facts, use: Use) -> bool:
    """Whether a tensor goes to another package's object, which may keep the device it was given."""
    called = facts.called(use.at) if use.how is How.ESCAPE else ()
    made = [v.node for v in called if v.kind is Kind.UNKNOWN and isinstance(v.node, ast.Call)]
    calls = (node for each in made for node in syntax.walk(each) if isinstance(node, ast.Call))
    return any(syntax.keyword(call, "device") and not facts.library_call(call) for call in calls)


def check_hides_no_layer(facts: Facts, values: Iterable[Value]) -> None:
    """The helper does not look inside plain objects."""
    for made in (v.node for v in values if v.kind is Kind.OBJECT and isinstance(v.node, ast.Call)):
        given = [value for node in syntax.arguments(made) for value in facts.values(node)]
        require(not any(value.is_layer for value in given), f"`{brief(made)}` keeps a layer too")
