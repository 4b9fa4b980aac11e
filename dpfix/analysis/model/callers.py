"""Who calls a function, and what they pass."""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import accesses, callees, guesses, instances, library
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.results import descend
from dpfix.analysis.model.vocabulary import (
    Access,
    Attribute,
    Callee,
    CallSite,
    How,
    Inside,
    Kind,
    Search,
    Use,
    Value,
)
from dpfix.analysis.project import search, syntax, variables
from dpfix.analysis.project.scopes import Class, Function, function_of, scope_of
from dpfix.analysis.solver import query

_NAMES_ONLY = (How.DISCARD, How.INSPECT, How.TRUTH, How.COMPARE, How.SHOW, How.ATTRIBUTE, How.STORE)
IMPLICIT: dict[str, tuple[How, ...]] = {
    "forward": (),
    "__call__": (How.CALL,),
    "__getitem__": (How.INDEX, How.ITERATE),
    "__iter__": (How.ITERATE,),
}
"""The methods of a helper that run without being named, and the uses that run them."""
_FEW_FILES = 30
_MOST_HOPS = 50
"""Past this many parameters on the way back, a value stays unknown."""


def mentions(q: Questions, function: Function, how_far: Search) -> Iterator[ast.AST]:
    """The expressions that give a function or method, the nearest first."""
    cls = function.outer
    if isinstance(cls, Function) or function.name == "<lambda>":
        yield function.node
    elif isinstance(cls, Class):
        for access in q.accesses(Attribute(cls, function.name), min(how_far, Search.NAMED)):
            if access.how is How.ESCAPE or (access.is_read and _may_give(q, access, cls, function)):
                yield access.node
    else:
        within = function.module if how_far is Search.NEAR else None
        yield from search.references(q.names, function, function.name, within, is_bounded=True)
        yield from search.unseen(q.names, function.name, function.module) if q.is_certain else ()


def _may_give(q: Questions, read: Access, cls: Class, method: Function) -> bool:
    if q.is_certain or not read.receiver:
        return True
    if own := read.own_class:
        is_super = isinstance(read.receiver, ast.Call)
        found = q.classes.method(own, method.name, inherited=is_super)
        return found is method or (not is_super and cls not in q.classes.lineage(own))
    values, name = q.values(read.receiver), method.name
    if any(instances.is_instance(q, value, cls) for value in values):
        return True
    # A child of unknown class counts only for a name that few others have.
    is_common = method.is_property or callees.library_method(Value(Kind.UNKNOWN, read.node), name)
    if is_common or not guesses.may_be_a_step(name) or not any(v.is_member for v in values):
        return False
    is_near = scope_of(read.node).module is method.module
    return is_near or len(q.project.texts.having(name)) <= _FEW_FILES


@query("values")
def calls(q: Questions, function: Function, how_far: Search) -> Iterator[CallSite]:
    """Where a function is called, or handed to code out of sight."""
    if function.is_method and function.name == "__init__":
        assert function.owner
        yield from _constructions(q, function, function.owner, how_far)
        return
    for mention in mentions(q, function, how_far):
        if function.is_property:
            yield Use(How.CALL, mention, mention), Callee(function, 1)
            continue
        receiver = syntax.receiver_of(mention)
        is_unbound = receiver is not None and all(v.kind is Kind.CLASS for v in q.values(receiver))
        is_bound = (function.receiver and not is_unbound) or function.is_marked("classmethod")
        yield from _called(q, mention, Callee(function, int(bool(is_bound))))
    yield from () if q.is_certain else implicit_calls(q, function, how_far)
    is_called_by_torch = function.name in (*q.entries, *library.MODULE_ATTRIBUTES)
    is_implicit = function.is_method and (is_called_by_torch or function.name.endswith("__"))
    if is_implicit or not callees.is_plain(function):
        yield Use(How.ESCAPE, function.node, function.node), None


def implicit_calls(q: Questions, method: Function, how_far: Search) -> Iterator[CallSite]:
    """Where an object that is no Module is called or indexed, or an autograd Function applied."""
    cls = method.outer
    if not isinstance(cls, Class) or method.name not in IMPLICIT or instances.is_module(q, cls):
        return
    for mention in class_mentions(q, cls, how_far):
        for use in q.follow(syntax.call_of(mention) or mention):
            is_named = method.name == "forward" and use.name in ("forward", "apply")
            if use.how in IMPLICIT[method.name] or (is_named and isinstance(use.at, ast.Call)):
                yield use, Callee(method, 1)


def _called(q: Questions, mention: ast.AST, callee: Callee) -> Iterator[CallSite]:
    for use in q.follow(mention):
        is_direct = use.how is How.CALL and getattr(use.at, "func", None) is use.node
        if use.how not in _NAMES_ONLY:
            yield use, callee if is_direct else None


def class_mentions(q: Questions, cls: Class, how_far: Search) -> Iterator[ast.AST]:
    """The expressions that give a class, other than as a base or in an annotation."""
    within = cls.module if how_far is Search.NEAR else None
    for node in search.references(q.names, cls, cls.name, within, is_bounded=not q.is_certain):
        field = syntax.field_of(syntax.whole_expression(node))
        names = [target for target in syntax.targets_of(node) if isinstance(target, ast.Name)]
        is_alias = any(cls in q.names.bound(name) for name in names)
        if field not in ("bases", "annotation", "returns") and not is_alias:
            yield node
    for inner in cls.index.inner:
        if isinstance(inner, Function) and inner.is_marked("classmethod") and inner.positional:
            yield from variables.uses(inner.positional[0])


def _constructions(q: Questions, init: Function, cls: Class, how_far: Search) -> Iterator[CallSite]:
    subclasses = q.classes.subclasses(cls, is_bounded=not q.is_certain)
    for member in [cls, *subclasses] if how_far is Search.PROJECT else [cls]:
        if q.classes.method(member, "__init__") is init:
            for mention in class_mentions(q, member, how_far):
                for use, callee in _called(q, mention, Callee(init, 1)):
                    if use.how is not How.METHOD:
                        yield use, callee
                    elif use.name == "__init__":
                        yield use, Callee(init, 0)
            unseen = search.unseen(q.names, member.name, member.module) if q.is_certain else ()
            for node in [*member.node.decorator_list, *unseen]:
                yield Use(How.ESCAPE, node, node), None
        elif q.classes.method(member, "__init__", inherited=True) is init:
            for access in accesses.own_accesses(q.project, member, "__init__"):
                if call := syntax.call_of(access.node):
                    yield Use(How.CALL, access.node, call), Callee(init, 1)


@query("values")
def arguments(q: Questions, parameter: ast.arg) -> Iterator[ast.expr | None]:
    """What the project passes for a parameter, its default included. None stands for anything."""
    function = function_of(parameter)
    assert function
    default, is_called = function.default(parameter), False
    for use, callee in q.calls(function, Search.PROJECT):
        is_called = True
        if not (callee and isinstance(use.at, ast.Call)):
            yield None
        elif argument := callee.bind(use.at).get(parameter):
            yield argument
            continue
        elif parameter is function.signature.vararg:
            yield from use.at.args[max(len(function.positional) - callee.skipped, 0) :]
        elif syntax.is_spread(use.at) or not default:
            yield None
        yield from [default] if default else []
    if not is_called:
        yield from [None, default] if default else [None]


def given(q: Questions, value: Value) -> tuple[Value, ...]:
    """A value, with a parameter or a class passed as one replaced by what the callers pass."""
    is_open = value.is_argument or (value.kind is Kind.UNKNOWN and isinstance(value.node, ast.Call))
    return _traced_back(q, value) if is_open else (value,)


@query("values")
def _traced_back(q: Questions, value: Value) -> Iterator[Value]:
    pending = [value._replace(whole=None)]
    for each in pending:
        for source in _sources(q, each):
            if source == each or not source.is_argument:
                yield source._replace(whole=value.whole) if value.whole else source
            elif len(pending) > _MOST_HOPS:
                yield value
            elif source not in pending:
                pending.append(source)


@query("values")
def _sources(q: Questions, value: Value) -> Iterator[Value]:
    """One step back. The value itself stands for callers out of sight."""
    node = value.node
    if isinstance(node, ast.Call):
        makers = q.values(node.func)
        is_passed = not value.path and all(v.is_argument and not v.path for v in makers)
        passed = q.origins(node.func) if is_passed else []
        made = [v for maker in passed for v in q.results(maker, node)]
        yield from [v._replace(via=value.via or v.via) for v in made] or [value]
        return
    assert isinstance(node, ast.arg)
    is_packed = syntax.is_packed(node)
    for argument in _arguments_for(q, value, node) if value.path or not is_packed else [None]:
        if argument is None:
            yield value
        elif isinstance(argument, ast.Starred):
            yield from descend(q, q.values(argument.value), (Inside.ITEM, *value.path[1:]))
        else:
            yield from descend(q, q.values(argument), value.path[is_packed:])


def _arguments_for(q: Questions, value: Value, parameter: ast.arg) -> tuple[ast.expr | None, ...]:
    """What a function hands back came from that one call, and not from all its callers."""
    for call in value.via:
        for callee in filter(None, callees.callees(q, call)):
            if callee.function is scope_of(parameter) and not syntax.is_spread(call):
                return (callee.bind(call).get(parameter) or callee.function.default(parameter),)
    return arguments(q, parameter)
