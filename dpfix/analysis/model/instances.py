"""Which classes are Modules, and which expressions may give an instance of a class."""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import guesses, library
from dpfix.analysis.model.callees import callees, is_plain
from dpfix.analysis.model.questions import Project, Questions
from dpfix.analysis.model.vocabulary import Attribute, Kind, Value, classes_of
from dpfix.analysis.project import search, syntax, variables
from dpfix.analysis.project.classes import COMPUTED
from dpfix.analysis.project.scopes import Class, function_of, scope_of, self_class
from dpfix.analysis.solver import query

_REGISTERS = ("add_module", "register_buffer", "register_parameter")


def inherits_module(project: Project, cls: Class) -> bool:
    return bool(_signs(project, cls))


def is_surely_module(project: Project, cls: Class) -> bool:
    return True in _signs(project, cls)


@query("bases")
def _signs(project: Project, cls: Class) -> Iterator[bool]:
    """For each sign that a class is a Module, whether it is a strong one."""
    bases = project.classes.outside_bases(cls)
    if any(map(library.is_module_class, bases)):
        yield True
    elif bases and not any(base.startswith("torch.") for base in bases):
        is_named_so = any(map(guesses.names_module_class, bases))
        for member in project.classes.lineage(cls):
            if any(map(member.attributes, _REGISTERS)):
                yield True
            elif sum(_weak_signs(project, member, is_named_so)) >= 2:
                yield is_named_so


def _weak_signs(project: Project, cls: Class, is_named_so: bool) -> Iterator[bool]:
    """Other frameworks have a `forward` too, and trainers use torch: it takes two signs."""
    yield is_named_so
    yield cls.method("forward") is not None
    if is_named_so or cls.method("forward"):
        uses_torch = any(project.names.dotted(c.func).startswith("torch.") for c in cls.all_calls())
        mentions = search.references(project.names, cls, cls.name, cls.module)
        users = (user for node in mentions if (user := scope_of(node).owner) and user is not cls)
        yield uses_torch or any(inherits_module(project, user) for user in users)


def is_module(q: Questions, cls: Class) -> bool:
    """Whether instances are Modules. A mixin counts when a Module inherits from it."""
    return inherits_module(q.project, cls) or bool(_module_subclass(q.project, cls))


@query("mixins")
def _module_subclass(project: Project, cls: Class) -> Iterator[Class]:
    for subclass in project.classes.subclasses(cls, is_bounded=True):
        if inherits_module(project, subclass):
            yield subclass
            return


def instance_of(q: Questions, cls: Class, node: ast.AST) -> Value:
    """A new instance, so of that very class."""
    return Value(Kind.MODULE if inherits_module(q.project, cls) else Kind.OBJECT, node, cls)


def is_instance(q: Questions, value: Value, cls: Class) -> bool:
    """Whether a value evidently is an instance of a class, or of one that shares instances."""
    is_object = value.kind in (Kind.MODULE, Kind.OBJECT, Kind.CLASS)
    return is_object and isinstance(value.ref, Class) and are_related(q, value.ref, cls)


def is_evident(q: Questions, receiver: ast.expr, cls: Class) -> bool:
    return any(is_instance(q, value, cls) for value in q.origins(receiver))


def are_related(q: Questions, one: Class, other: Class) -> bool:
    """Whether two classes can share an instance. A guess takes no two Modules to be combined."""
    return _are_related(q.project, one, other, q.is_certain)


def _are_related(project: Project, one: Class, other: Class, is_certain: bool) -> bool:
    if one in project.classes.lineage(other) or other in project.classes.lineage(one):
        return True
    is_possible = is_certain or inherits_module(project, one) != inherits_module(project, other)
    return is_possible and project.classes.are_related(one, other)


def may_share_instances(project: Project, own: Class, cls: Class, *, is_certain: bool) -> bool:
    """Whether `self` in one class may be an instance of another."""
    return (is_certain and _is_open(project, own)) or _are_related(project, own, cls, is_certain)


def _is_open(project: Project, cls: Class) -> bool:
    """Whether it has a base that may be any class."""
    return any(b == COMPUTED or b.startswith(".") for b in project.classes.outside_bases(cls))


def is_of_any_class(q: Questions, value: Value) -> bool:
    """Whether nothing shows which class a value has, or it hands out another's attributes."""
    if isinstance(value.ref, Class) and value.kind in (Kind.MODULE, Kind.OBJECT):
        is_proxy = not value.is_self and q.classes.method(value.ref, "__getattr__")
        return q.is_certain and (_is_open(q.project, value.ref) or bool(is_proxy))
    is_generic = value.ref in (None, "torch.nn.Module") or library.is_wrapper(value.dotted)
    return value.kind in (Kind.UNKNOWN, Kind.MODULE) and is_generic


def candidates(q: Questions, node: ast.AST) -> tuple[Value, ...]:
    """What an expression may give, to tell whose attribute one is.

    This decides which code a certain question reads, so it cannot be one itself. It takes the
    guess, and adds "unknown" wherever that may have left something out.
    """
    return _candidates(q.guess, node)


@query("owners")
def _candidates(q: Questions, node: ast.AST) -> list[Value]:
    found: list[Value] = []
    if layer := _tested_layer(q, node):
        return [Value(Kind.MODULE, node, layer)]
    for value in q.values(node):
        function = function_of(value.node) if value.is_argument else None
        has_known_callers = function and (not function.is_method or function.name == "__init__")
        is_traced = has_known_callers and value.kind is Kind.UNKNOWN
        found += q.given(value) if is_traced else [value]
    if not found or is_replaced(q, node) or any(_is_doubtful(q, value) for value in found):
        found.append(Value(Kind.UNKNOWN, node))
    return found


def _tested_layer(q: Questions, node: ast.AST) -> str:
    """The class of a variable under `if isinstance(m, nn.LSTM)`, if that has no children."""
    for test in syntax.conditions(node, "body") if isinstance(node, ast.Name) else ():
        match test:
            case ast.Call(ast.Name("isinstance"), [ast.Name() as tested, kind]):
                is_same = syntax.same(tested, node) and (
                    variables.definitions(tested) == variables.definitions(node)
                )
                layer = q.names.dotted(kind)
                is_leaf = library.is_leaf_layer(layer)
                if is_same and is_leaf and not _has_subclasses(q.project, layer):
                    return layer
    return ""


@query("derived")
def _has_subclasses(project: Project, layer: str) -> Iterator[ast.AST]:
    mentions = search.calls_of(project.names, layer)
    return (n for n in mentions if syntax.field_of(syntax.whole_expression(n)) == "bases")


def _is_doubtful(q: Questions, value: Value) -> bool:
    """A tensor by a method's name; or what a function gave that may be overridden or wrapped."""
    if value.kind is Kind.TENSOR and isinstance(value.node, ast.Call):
        return True
    for function in (
        callee.function for call in value.via for callee in callees(q, call) if callee
    ):
        subclasses = (
            q.classes.subclasses(function.outer) if isinstance(function.outer, Class) else ()
        )
        if not is_plain(function) or any(each.method(function.name) for each in subclasses):
            return True
    return False


def is_replaced(q: Questions, node: ast.AST) -> bool:
    members = [each for each in variables.sources(node) if isinstance(each, ast.Attribute)]
    return any(_other_stores(q.guess, each) for each in members if not syntax.call_of(each))


@query("stores")
def _other_stores(q: Questions, member: ast.Attribute) -> Iterator[ast.AST]:
    """The stores that a guess at `owner.name` leaves out: by subclasses, and from outside."""
    for cls in classes_of(q.values(member.value)):
        known = {value.node for value in q.values(member)}
        for write in q.writes(Attribute(cls, member.attr)):
            if write.own_class not in q.classes.lineage(cls):
                yield from (
                    v.node for v in q.values(write.value or write.node) if v.node not in known
                )


def may_be(q: Questions, receiver: ast.expr, cls: Class) -> bool:
    """Whether an expression may give an instance. In doubt it may."""
    if (own := self_class(receiver)) and are_related(q, own, cls):
        return True
    values = candidates(q, receiver) if q.is_certain else q.values(receiver)
    return any(is_instance(q, value, cls) or is_of_any_class(q, value) for value in values)


def is_likely(q: Questions, receiver: ast.expr, cls: Class) -> bool:
    """Like `may_be`, but a value of unknown class counts only if it seems to be a module."""
    is_named_so = guesses.names_model(syntax.last_name(receiver))
    return any(
        is_instance(q, value, cls)
        or (is_of_any_class(q.guess, value) and (is_named_so or value.kind is Kind.MODULE))
        for value in q.guess.values(receiver)
    )
