"""Which expressions give a replica, and which attributes are already taken care of."""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import callers, instances, members, ownership, reach
from dpfix.analysis.model.ownership import Owner
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Search, Value, functions_of, only
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, Function, function_of, in_init, scope_of
from dpfix.analysis.solver import query

HOOK = "_replicate_for_data_parallel"
"""The method with which torch copies a module."""
_FEW_FILES = 4


def is_replica(q: Questions, node: ast.AST) -> bool:
    """Whether an expression in code that runs on a replica gives it, or a child of it."""
    return bool(_replicas(q, node))


@query("replicas")
def _replicas(q: Questions, node: ast.AST) -> Iterator[Value]:
    for value in q.values(node):
        root = members.whole_of(q, value)
        if only([value, root], Kind.MODULE, Kind.UNKNOWN) and _is_replica(q, node, value, root):
            yield value


def _is_replica(q: Questions, node: ast.AST, value: Value, root: Value) -> bool:
    function = function_of(root.node)
    if root.is_self:
        is_given = in_init(root.node) or reach.runs_as_replica(q, root.node)
        return is_given and (function is not scope_of(node) or reach.runs_as_replica(q, node))
    if isinstance(root.node, ast.arg) and function and not in_init(root.node):
        is_first = function.inputs[:1] == [root.node]
        if is_first and (root.node.arg == "self" or reach.is_hook(q, function)):
            return True
        return any(
            a and reach.runs(q, a) and _replicas(q, a) for a in callers.arguments(q, root.node)
        )
    # A plain list of the module's own layers gives replicas as soon as it is fixed.
    cls = scope_of(node).owner if value.kind is Kind.MODULE and not value.is_argument else None
    return cls is not None and ownership.owner_of(q, value, cls) is Owner.ITSELF


def reads(q: Questions, attribute: Attribute) -> Iterator[ast.AST]:
    """The reads of an attribute on a replica: by the module itself, and by its parents."""
    for access in q.accesses(attribute, Search.PROJECT, lambda each: each.is_read):
        if access.receiver and _is_ours(q, access.receiver, attribute):
            if reach.runs(q, access.node):
                yield access.node


def _is_ours(q: Questions, receiver: ast.expr, attribute: Attribute) -> bool:
    """A child of unknown class counts only for a name that few have, and none registers."""
    values = q.values(receiver)
    if any(instances.is_instance(q, value, attribute.cls) for value in values):
        return True
    modules = q.project.texts.having(attribute.name)
    if len(modules) > _FEW_FILES or not any(value.is_member for value in values):
        return False
    keys = (
        syntax.argument(c, 0, "name") for m in modules for c in m.calls_named("register_buffer")
    )
    return attribute.name not in map(syntax.string_of, keys)


def is_managed(q: Questions, attribute: Attribute) -> bool:
    """Whether a descriptor decides what an attribute gives, or replication is told of it."""
    cls, name = attribute
    for access in q.accesses(attribute, Search.NEAR, lambda each: not each.is_read):
        if access.how is How.DEFINE:
            if any(_is_descriptor(q, value) for value in q.values(access.node)):
                return True
        elif access.is_write and scope_of(access.node).name == HOOK:
            return True
    is_mixin = not instances.inherits_module(q.project, cls)
    family = q.classes.near_family(cls) if is_mixin else q.classes.lineage(cls)
    decorators = [d for member in family for d in member.node.decorator_list]
    return any(tells_replication(q, decorator, cls.mangled(name)) for decorator in decorators)


def _is_descriptor(q: Questions, value: Value) -> bool:
    if isinstance(value.ref, Function):
        return value.ref.is_property
    if isinstance(value.ref, Class):
        return value.kind is Kind.OBJECT and q.classes.method(value.ref, "__get__") is not None
    return value.kind is Kind.UNKNOWN and isinstance(value.node, ast.Call)


def tells_replication(q: Questions, call: ast.AST, name: str) -> bool:
    """Whether a call hands an attribute's name to a function that hooks into replication."""
    given = call.args if isinstance(call, ast.Call) else []
    return name in map(syntax.string_of, given) and hooks_replication(q, call)


def hooks_replication(q: Questions, call: ast.AST) -> bool:
    functions = functions_of(q.called(call))
    functions += [
        f for each in functions for c in each.index.calls for f in functions_of(q.called(c))
    ]
    indexes = [scope.index for function in functions for scope in function.walk()]
    return any(HOOK in index.attributes or HOOK in index.spelled for index in indexes)
