"""What a stored callable keeps of the module that made it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dpfix.analysis.model import contents, guesses, meetings, reach, weights
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Search, Value
from dpfix.analysis.model.weights import Weights
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Function, scope_of, self_class
from dpfix.analysis.solver import query


@query("closures")
def kept(q: Questions, value: Value) -> Iterator[tuple[ast.expr, Value]]:
    """What a callable holds on to, each with the expression through which it does."""
    for node in _parts(q, value):
        given = [
            g
            for v in q.values(node)
            for g in (q.given(v._replace(via=value.via)) if value.via and v.is_argument else [v])
        ]
        for leaf, _ in contents.leaves(q, given):
            if leaf.kind in (Kind.FUNCTION, Kind.METHOD):
                yield from kept(q, leaf)
            elif leaf.kind not in (Kind.CONSTANT, Kind.CLASS):
                yield node, leaf


def _parts(q: Questions, value: Value) -> list[ast.expr]:
    node = value.node
    if value.kind is Kind.METHOD:
        return (
            [node.value]
            if isinstance(node, ast.Attribute)
            else node.args[:1]
            if isinstance(node, ast.Call)
            else []
        )
    if value.kind is not Kind.FUNCTION:
        return []
    if isinstance(value.ref, Function):
        return variables.captured(value.ref) if isinstance(value.ref.outer, Function) else []
    if not isinstance(node, ast.Call):
        return []
    is_get = isinstance(node.func, ast.Attribute) and node.func.attr == "__get__"
    return [*syntax.arguments(node), *([node.func.value] if is_get else [])]  # type: ignore[attr-defined]


def needs_replica(q: Questions, callable_: Value, node: ast.expr, value: Value) -> bool:
    """Whether something that a callable keeps leads to tensors, as mere settings do not."""
    if not value.is_self:
        is_called = (
            value.is_member and syntax.call_of(syntax.attribute_on(node) or node) is not None
        )
        is_bound = value.is_member and syntax.attribute_on(node) is not None
        if value.kind in (Kind.TENSOR, Kind.BUFFER):  # Moving a module replaces its buffers.
            return any(use.how is How.MEET for use in meetings.journey(q, node))
        if value.kind is Kind.UNKNOWN:
            return is_called or (is_bound and callable_.kind is Kind.METHOD)
        return (
            value.kind in (Kind.MODULE, Kind.PARAMETER)
            and weights.weights_of(q, value) is not Weights.NONE
        )
    member = syntax.attribute_on(node)
    if member is None:
        return (
            not isinstance(callable_.node, ast.Call)
            or not isinstance(callable_.ref, Function)
            or bool(_state_in(q, callable_.ref))
        )
    return bool(_state_behind(q, member))


@query("closures")
def _state_behind(q: Questions, member: ast.Attribute) -> Iterator[ast.AST]:
    """Where `self.name` gives, or leads to, something that differs on a replica."""
    cls = self_class(member.value)
    for value in q.values(member):
        if value.kind is Kind.METHOD and isinstance(value.ref, Function):
            yield from _state_in(q, value.ref)
        elif value.kind is Kind.UNKNOWN:
            is_inherited = value.node is member and member.attr != "training"
            is_used = syntax.call_of(member) or guesses.names_device(member.attr)
            yield from [member] * bool(is_inherited or is_used)
        elif value.kind is Kind.METHOD or weights.weights_of(q, value) is not Weights.NONE:
            yield member
    writes = (
        [a for a in q.accesses(Attribute(cls, member.attr), Search.NEAR) if a.is_write]
        if cls
        else []
    )
    yield from (
        a.node for a in writes if syntax.is_load(member) and reach.is_entry(q, scope_of(a.node))
    )


@query("closures")
def _state_in(q: Questions, method: Function) -> Iterator[ast.AST]:
    supers = [call for call in method.index.calls if self_class(call)]
    for use in [*(variables.uses(method.receiver) if method.receiver else []), *supers]:
        member = syntax.attribute_on(use)
        yield from _state_behind(q, member) if member else [use]
