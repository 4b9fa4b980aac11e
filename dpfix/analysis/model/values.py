"""What an expression may give, through variables, attributes and calls."""

import ast
from collections.abc import Iterable, Iterator

from dpfix.analysis.model import instances, library, members
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    TENSORS,
    Inside,
    Kind,
    Step,
    Value,
    at_most,
    has,
    only,
)
from dpfix.analysis.project import search, syntax, variables
from dpfix.analysis.project.names import Referent
from dpfix.analysis.project.scopes import (
    Class,
    Function,
    function_of,
    name_of,
    scope_for,
    scope_of,
    self_class,
)
from dpfix.analysis.solver import query

_DISPLAYS = {
    **dict.fromkeys([ast.List, ast.ListComp, ast.Starred], Kind.LIST),
    **dict.fromkeys([ast.Set, ast.SetComp, ast.GeneratorExp], Kind.ITERABLE),
    **dict.fromkeys([ast.Dict, ast.DictComp], Kind.DICT),
    ast.Tuple: Kind.TUPLE,
}


@query("values")
def values(q: Questions, node: ast.AST) -> Iterable[Value]:
    """The values of an expression, or of the variable that a binding sets."""
    return at_most(_values(q, node), node)


def _values(q: Questions, node: ast.AST) -> Iterable[Value]:
    if kind := _DISPLAYS.get(type(node)):
        if syntax.is_load(node) or not hasattr(node, "ctx") or isinstance(node, ast.Starred):
            return [Value(kind, node)]
    if syntax.is_store(node):
        return _stored(q, node)
    match node:
        case ast.Constant(value=constant):
            return [Value(Kind.CONSTANT, node, "int" if type(constant) is int else None)]
        case ast.JoinedStr():
            return [Value(Kind.CONSTANT, node)]
        case ast.arg():
            return _parameter(q, node)
        case ast.Name():
            if found := variables.definitions(node):
                return of_all(q, [*found, *_stores_from_outside(q, found)])
            return _named(q, q.names.resolve(node), node)
        case ast.Attribute():
            return _attribute(q, node)
        case ast.Call() if own := self_class(node):
            return [Value(Kind.MODULE, node, own)]
        case ast.Call():
            called = dict.fromkeys(callee._replace(whole=None) for callee in q.values(node.func))
            return [value for callee in called for value in q.results(callee, node)]
        case ast.Subscript():
            return _subscript(q, node)
        case ast.IfExp() | ast.BoolOp():
            return of_all(q, syntax.alternatives(node))
        case ast.Compare() if syntax.is_identity_test(node):
            return [Value(Kind.CONSTANT, node)]
        case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right]):
            return _combined(node, [q.values(left), q.values(right)])
        case ast.UnaryOp():
            return _combined(node, [q.values(node.operand)])
        case ast.NamedExpr():
            return q.values(node.value)
        case ast.Lambda() | ast.FunctionDef() | ast.ClassDef():
            return _named(q, [scope_for(node)], node)
        case ast.alias():
            return _named(q, q.names.bound(node), node)
    return [Value(Kind.UNKNOWN, node)]


def _stores_from_outside(q: Questions, bindings: list[ast.AST]) -> Iterator[ast.AST]:
    """`module.NAME = value` in another file, for a global tensor."""
    for each in bindings if q.is_certain else ():
        is_global = isinstance(each, ast.Name) and not scope_of(each).outer
        if is_global and has(q.guess.values(each), *TENSORS):
            yield from filter(syntax.is_store, search.references(q.names, each, name_of(each)))


def of_all(q: Questions, nodes: Iterable[ast.AST]) -> list[Value]:
    return [value for node in nodes for value in q.values(node)]


def _named(q: Questions, referents: Iterable[Referent], node: ast.AST) -> list[Value]:
    found: list[Value] = []
    for each in referents:
        if isinstance(each, ast.AST):
            found += q.values(each)
        elif isinstance(each, Class | Function):
            kind = Kind.CLASS if isinstance(each, Class) else Kind.FUNCTION
            found.append(Value(kind, each.node, each))
        elif isinstance(each, str) and library.is_module_class(each):
            found.append(Value(Kind.CLASS, node, each))
        else:
            is_function = isinstance(each, str) and library.signature(each, is_certain=q.is_certain)
            found.append(Value(Kind.FUNCTION if is_function else Kind.UNKNOWN, node, each))
    return found if referents else [Value(Kind.UNKNOWN, node)]


def _stored(q: Questions, target: ast.AST) -> Iterable[Value]:
    outer = syntax.parent(target)
    if value := syntax.value_of(target):
        return q.values(value)
    if isinstance(outer, ast.AugAssign):
        before = variables.definitions(target)
        old, new = of_all(q, before), q.values(outer.value)
        if has(old, *CONTAINERS) or (not before and has(new, *CONTAINERS)):
            return []  # It stays the container that it was.
        return _combined(outer, [old or [Value(Kind.UNKNOWN, target)], new])
    if isinstance(outer, ast.For | ast.comprehension):
        return q.inside(outer.iter)
    if isinstance(outer, ast.Tuple | ast.List):
        place = [element is target for element in outer.elts].index(True)
        step: Step = Inside.ITEM if syntax.has_star(outer.elts[:place]) else place
        wholes = q.values(outer)
        return [p for w in wholes for p in q.parts(w, Inside.ITEM if w.kind is Kind.DICT else step)]
    return [Value(Kind.UNKNOWN, target)]


def _parameter(q: Questions, node: ast.arg) -> list[Value]:
    function = function_of(node)
    assert function
    if function.owner and function.is_method and function.positional[:1] == [node]:
        if function.receiver:
            is_module = instances.is_module(q, function.owner)
            return [Value(Kind.MODULE if is_module else Kind.OBJECT, node, function.owner)]
        if function.is_marked("classmethod"):
            return [Value(Kind.CLASS, node, function.owner)]
    packed = {"vararg": Kind.TUPLE, "kwarg": Kind.DICT}.get(syntax.field_of(node))
    if packed or q.is_certain or not node.annotation:
        return [Value(packed or Kind.UNKNOWN, node)]
    return members.annotated(q, node.annotation, node) or [Value(Kind.UNKNOWN, node)]


def _combined(node: ast.AST, sides: list[Iterable[Value]]) -> list[Value]:
    """The result of an operator. With a tensor on one side for certain, it is a tensor."""
    operands = [[value for value in side if not value.is_none] for side in sides]
    every = [value for side in operands for value in side]
    tensor, unknown = Value(Kind.TENSOR, node), Value(Kind.UNKNOWN, node)
    operator = getattr(node, "op", None)
    if isinstance(operator, ast.Not):
        return [Value(Kind.CONSTANT, node)]
    if any(only(side, *TENSORS) for side in operands):
        return [tensor]
    if has(every, *TENSORS):
        return [tensor, unknown]
    sequences = [v.kind for v in every if v.kind in (*CONTAINERS, Kind.MODULE)]
    is_text = any(syntax.string_of(value.node) is not None for value in operands[0])
    if sequences and isinstance(node, ast.BinOp) and not is_text:
        return [Value(kind, node) for kind in sequences]
    if is_text or only(every, Kind.CONSTANT):
        is_whole = all(v.dotted == "int" for v in every) and isinstance(
            operator, ast.Add | ast.Mult
        )
        return [Value(Kind.CONSTANT, node, "int" if is_whole else None)]
    return [unknown] if every else []


def _subscript(q: Questions, node: ast.Subscript) -> Iterator[Value]:
    key = node.slice.value if isinstance(node.slice, ast.Constant) else None
    for whole in q.values(node.value):
        if whole.is_none:
            continue
        if whole.kind in TENSORS:
            yield Value(Kind.TENSOR, node)
        elif isinstance(node.slice, ast.Slice):
            ref = whole.ref if whole.kind is Kind.MODULE else None
            yield Value(whole.kind, node, ref, whole=whole.whole)
        elif isinstance(key, str) or (whole.kind is Kind.TUPLE and type(key) is int):
            yield from q.parts(whole, key)
        else:
            yield from q.parts(whole, whole.held)


def _attribute(q: Questions, node: ast.Attribute) -> Iterator[Value]:
    for owner in q.values(node.value):
        is_namespace = owner.kind in (Kind.UNKNOWN, Kind.FUNCTION)
        if owner.ref and (is_namespace or (owner.kind is Kind.CLASS and owner.dotted)):
            yield from _named(q, q.names.member(owner.ref, node.attr), node)
        elif not owner.is_none:
            yield from members.member(q, owner, node.attr, node)
