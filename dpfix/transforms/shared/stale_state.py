"""What `forward` sets on replicas only, and a script would read from the model in the wrapper."""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.members import attribute_values
from dpfix.analysis.model.vocabulary import Attribute, How, Search, Use, classes_of
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, Function, own_name, scope_of
from dpfix.transforms.shared import originals


def writes_behind(
    facts: Facts, members: list[ast.Attribute], classes: list[Class]
) -> Iterator[ast.AST]:
    """Those that some `wrapper.name` leads to, through the model's children and methods."""
    wide, receivers = facts.project_wide, {member.value for member in members}
    wrappers = dict.fromkeys(each for each, use in wide.wrapper_uses() if use.node in receivers)
    parts = list(dict.fromkeys(c for w in wrappers for c in classes_of(wide.wrapped_parts(w))))
    uses = (use for member in members for use in facts.follow(member, carry=_goes_deeper))
    deeper = {use.name for use in uses if use.how in (How.ATTRIBUTE, How.METHOD)}
    asked = [Attribute(cls, member.attr) for member in members[:1] for cls in classes]
    held = [value.dotted for each in asked for value in attribute_values(facts, each)]
    is_leaf = held and all(library.is_leaf_layer(n) for n in held)
    asked += [] if is_leaf else [Attribute(cls, name) for name in sorted(deeper) for cls in parts]
    for attribute in asked:
        yield from _on_replicas(facts, attribute)
    methods = filter(None, (facts.classes.method(*attribute) for attribute in asked))
    yield from _read_by(facts, originals.reached(facts, methods), parts)


def _goes_deeper(use: Use) -> bool:
    return use.how in (How.ATTRIBUTE, How.INDEX, How.ITERATE)


def _read_by(facts: Facts, functions: list[Function], parts: list[Class]) -> Iterator[ast.AST]:
    """Methods are as stale as what they read before they have had it set."""
    for function in functions:
        for read in syntax.walk_body(function.node):
            if not (isinstance(read, ast.Attribute) and syntax.is_load(read)):
                continue
            owners = parts
            if own_name(read) and function.owner:
                owners = [function.owner] if None in variables.stores_seen_by(read) else []
            for write in (
                w for cls in owners for w in _on_replicas(facts, Attribute(cls, read.attr))
            ):
                if not _is_made_first(facts, write, read):
                    yield write


def _is_made_first(facts: Facts, write: ast.AST, read: ast.AST) -> bool:
    """Whether the reading method always calls the writing one before, on the original."""
    calls = (call for call in scope_of(read).index.calls if syntax.end(call) <= syntax.start(read))
    callees = (
        each for call in calls if variables.is_inevitable(call) for each in facts.callees(call)
    )
    return scope_of(write) in originals.reached(facts, (each.function for each in callees if each))


def _on_replicas(facts: Facts, attribute: Attribute) -> Iterator[ast.AST]:
    for write in facts.writes(attribute, Search.NEAR):
        if write.own_class and facts.runs_as_replica(write.node, Search.NEAR):
            yield write.node
