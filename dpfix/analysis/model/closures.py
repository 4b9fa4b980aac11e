"""What a stored callable keeps of the module that made it."""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import contents, guesses, meetings, reach, weights
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Search, Value
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Function, scope_of, self_class
from dpfix.analysis.solver import query


@query("closures")
def kept(q: Questions, value: Value) -> Iterator[tuple[ast.expr, Value]]:
    """What a callable holds on to, each with the expression through which it does."""
    for node in _parts(value):
        given: list[Value] = []
        for each in q.values(node):  # A factory's parameter is what this call of it passed.
            is_passed = value.via and each.is_argument
            given += q.given(each._replace(via=value.via)) if is_passed else [each]
        for leaf, _ in contents.leaves(q, given):
            if leaf.kind in (Kind.FUNCTION, Kind.METHOD):
                yield from kept(q, leaf)
            elif leaf.kind not in (Kind.CONSTANT, Kind.CLASS):
                yield node, leaf


def _parts(value: Value) -> list[ast.expr]:
    node = value.node
    match value.kind, node:
        case Kind.METHOD, ast.Attribute():
            return [node.value]
        case Kind.METHOD, ast.Call():  # `getattr(self, name)`
            return node.args[:1]
        case Kind.FUNCTION, _ if isinstance(value.ref, Function):
            return variables.captured(value.ref) if isinstance(value.ref.outer, Function) else []
        case Kind.FUNCTION, ast.Call(func=ast.Attribute(value=function, attr="__get__")):
            return [*syntax.arguments(node), function]
        case Kind.FUNCTION, ast.Call():
            return syntax.arguments(node)
    return []


def needs_replica(q: Questions, callable_: Value, node: ast.expr, value: Value) -> bool:
    """Whether something that a callable keeps leads to tensors, as mere settings do not."""
    member = syntax.attribute_on(node)
    if value.is_self and member:
        return bool(_state_behind(q, member))
    if value.is_self:
        method = callable_.ref if isinstance(callable_.node, ast.Call) else None
        return not isinstance(method, Function) or bool(_state_in(q, method))
    if value.kind in (Kind.TENSOR, Kind.BUFFER):  # Moving a module replaces its buffers.
        return any(use.how is How.MEET for use in meetings.journey(q, node))
    if value.kind is Kind.UNKNOWN:
        is_bound = member and callable_.kind is Kind.METHOD
        return value.is_member and bool(is_bound or syntax.call_of(member or node))
    return value.is_layer and weights.holds_tensors(q, value)


@query("closures")
def _state_behind(q: Questions, member: ast.Attribute) -> Iterator[ast.AST]:
    """Where `self.name` gives, or leads to, something that differs on a replica."""
    for value in q.values(member):
        if value.kind is Kind.METHOD and isinstance(value.ref, Function):
            yield from _state_in(q, value.ref)
        elif value.kind is Kind.UNKNOWN:
            is_inherited = value.node is member and member.attr != "training"
            if is_inherited or syntax.call_of(member) or guesses.names_device(member.attr):
                yield member
        elif value.kind is Kind.METHOD or weights.holds_tensors(q, value):
            yield member
    if (cls := self_class(member.value)) and syntax.is_load(member):
        writes = q.writes(Attribute(cls, member.attr), Search.NEAR)
        yield from (write.node for write in writes if reach.is_entry(q, scope_of(write.node)))


@query("closures")
def _state_in(q: Questions, method: Function) -> Iterator[ast.AST]:
    supers = [call for call in method.index.calls if self_class(call)]
    for use in [*(variables.uses(method.receiver) if method.receiver else []), *supers]:
        member = syntax.attribute_on(use)
        yield from _state_behind(q, member) if member else [use]
