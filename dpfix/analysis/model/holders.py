"""Which modules may have an instance of a class somewhere among their children."""

import ast
from collections.abc import Iterable, Iterator

from dpfix.analysis.model import (
    accesses,
    callers,
    contents,
    guesses,
    instances,
    library,
    members,
    replicas,
    weights,
)
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import How, Inside, Kind, Search, Use, Value, classes_of, has
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, own_name, scope_of
from dpfix.analysis.solver import query

_ATTACH = (How.STORE, How.REGISTER)
_NAME_LOOKUPS = ("getattr", "eval", "globals", "vars", "__dict__", "import_module", "__import__")


def method_uses(
    q: Questions, cls: Class, name: str, *, is_direct: bool = False
) -> Iterator[ast.Attribute]:
    """Each `model.name` where the model may be of a class or, if not direct, have one in it."""
    modules = dict.fromkeys([cls.module, *q.project.texts.having(name)])
    for node in (each for module in modules for each in module.attributes(name)):
        if may_hold(q, node.value, cls) and (not is_direct or instances.may_be(q, node.value, cls)):
            yield node


def may_hold(q: Questions, node: ast.expr, cls: Class) -> bool:
    values = instances.candidates(q, node)
    is_open = any(v.kind is Kind.MODULE and not (v.node is node and v.dotted) for v in values)
    if is_open and any(use.how in _ATTACH for use in _ways_out(q.bounded_guess, cls)):
        return True
    return any(_holders(q, value, cls) for value in values)


@query("ways out")
def _ways_out(q: Questions, cls: Class) -> Iterator[Use]:
    """Where a class or an instance leaves sight, or is put into a module from outside that.

    The modules that have an instance take it along, so their ways out count too.
    """

    def gives_one(use: Use) -> bool:
        return _is_wrapped(use) or (use.how is How.CALL and has(q.values(use.node), Kind.CLASS))

    for member in [cls, *q.classes.subclasses(cls)]:
        for node in member.node.decorator_list:  # It may put the class in a registry.
            if not replicas.hooks_replication(q, node):
                yield Use(How.ESCAPE, node, node)
        for mention in callers.class_mentions(q, member, Search.PROJECT):
            for use in q.follow(mention, carry=gives_one):
                if use.how is How.ESCAPE:
                    yield use
                elif use.how in _ATTACH and not _is_wrapped(use):
                    yield from _beyond(q, use)


def _is_wrapped(use: Use) -> bool:
    """`nn.Sequential(module)` and its like."""
    return use.how in (How.REGISTER, How.ESCAPE) and guesses.names_class(use.name)


def _beyond(q: Questions, use: Use) -> Iterable[Use]:
    receiver = accesses.target_at(use.at)[0] or syntax.operands(use.at)[0]
    if not all(value.is_self or library.is_container(value.dotted) for value in q.values(receiver)):
        return [use]
    owner = scope_of(use.at).owner
    return _ways_out(q, owner) if owner else []


@query("holders")
def _holders(q: Questions, value: Value, cls: Class) -> Iterator[Value]:
    """The value, if it may be an instance of the class or have one among its children."""
    inner: list[Value] = []
    is_unknown = instances.is_of_any_class(q, value)
    is_inside = value.path or isinstance(value.node, ast.Attribute)
    if library.is_wrapper(value.dotted) and isinstance(value.node, ast.Call):
        inner = [
            v for given in syntax.arguments(value.node)[:1] for v in instances.candidates(q, given)
        ]
    elif value.kind is Kind.CLASS or (is_unknown and value.whole and is_inside):
        inner = [value.whole] if value.whole else []
    elif is_unknown or instances.is_instance(q, value, cls):
        # An attribute of `self` that no code in sight assigns is like a child of unknown class.
        if (
            not own_name(value.node)
            or instances.is_replaced(q, value.node)
            or _may_get(q, value, cls)
        ):
            yield value
    elif value.kind is Kind.MODULE:
        inner = [child for child in given_children(q.guess, value) if _may_get(q, child, cls)]
    if any(_holders(q, given, cls) for each in inner for given in q.guess.given(each)):
        yield value


@query("children")
def given_children(q: Questions, module: Value) -> Iterator[Value]:
    return (each for child in _children(q, module) for each in q.given(child))


def _may_get(q: Questions, child: Value, cls: Class) -> bool:
    """A child of unknown class can be ours only if ours leave sight, or are looked up by name."""
    if not instances.is_of_any_class(q.guess, child) or _ways_out(q.bounded_guess, cls):
        return True
    makers = [child.node, *(maker.node for maker in q.guess.called(child.node))]
    return any(
        syntax.last_name(n) in _NAME_LOOKUPS for each in makers for n in variables.sources(each)
    )


def _children(q: Questions, module: Value) -> Iterator[Value]:
    if library.is_container(module.dotted):
        yield from q.parts(module, Inside.ITEM)
    elif module.dotted and isinstance(module.node, ast.Call):
        passed = (value for given in syntax.arguments(module.node) for value in q.values(given))
        yield from (value for value in passed if value.kind is Kind.MODULE)
    for member in (each for cls in classes_of([module]) for each in q.classes.family(cls)):
        if any(map(library.is_container, q.classes.outside_bases(member))):
            yield Value(Kind.UNKNOWN, member.node)
        for access in accesses.registrations(q, member):
            yield from members.stored_by(q, access)
        for name in accesses.assigned_names(q.project, member):
            own = accesses.own_accesses(q.project, member, name)
            values = [g for access in own for v in members.stored_by(q, access) for g in q.given(v)]
            for leaf, _ in contents.leaves(q, values):
                if leaf.kind is not Kind.UNKNOWN or weights.is_called(q, member, name):
                    yield leaf
