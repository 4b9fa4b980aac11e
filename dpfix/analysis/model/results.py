"""What a call returns."""

import ast
import re
from collections.abc import Iterable, Iterator

from dpfix.analysis.model import accesses, callees, instances, library, members, spelling
from dpfix.analysis.model.library import Made, Signature
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import CONTAINERS, TENSORS, Inside, Kind, Path, Value
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, Function

_DEEPEST_CALLS = 4


def results(q: Questions, callee: Value, call: ast.Call) -> Iterable[Value]:
    """What calling one value gives at a call."""
    if callee.is_none:
        return []
    if syntax.last_name(call) == "__get__" and call.args:
        return [Value(Kind.FUNCTION, call, "types.MethodType")]
    if _makes_named_tuples(q, callee) and not syntax.is_spread(call):
        return [Value(Kind.TUPLE, call, library.NAMED_TUPLE)]
    if callee.kind is Kind.CLASS and isinstance(callee.ref, Class):
        if not (q.is_certain and q.classes.method(callee.ref, "__new__")):
            return [instances.instance_of(q, callee.ref, call)]
    elif callee.kind is Kind.CONSTANT:
        return [Value(Kind.CONSTANT, call)]
    elif isinstance(callee.ref, Function):
        return _returned(q, callee, callee.ref, call)
    elif inner := wrapped_by(callee):
        if classes := [each for each in q.values(inner) if each.kind is Kind.CLASS]:
            return [value for each in classes for value in results(q, each, call)]
    elif callee.kind not in (Kind.MODULE, Kind.OBJECT):
        if signature := library.signature(callee.dotted, is_certain=q.is_certain):
            return _from_library(q, callees.at_call(q, signature, call))
    return [Value(Kind.UNKNOWN, call)]


def _makes_named_tuples(q: Questions, maker: Value) -> bool:
    """Only those without methods or defaults, of which the call shows everything."""
    node = maker.node
    if isinstance(node, ast.Call) and not maker.path:
        return q.names.dotted(node.func) == library.NAMED_TUPLE and not node.keywords
    if maker.kind is not Kind.CLASS or not isinstance(node, ast.ClassDef):
        return False
    is_plain = all(isinstance(s, ast.Expr) or getattr(s, "value", s) is None for s in node.body)
    return is_plain and list(map(q.names.dotted, node.bases)) == ["typing.NamedTuple"]


def wrapped_by(value: Value) -> ast.expr | None:
    """The first argument that a partial or a bound method was made from."""
    is_wrapper = value.dotted in ("functools.partial", "types.MethodType")
    return syntax.argument(value.node, 0) if is_wrapper else None


def descend(q: Questions, values: Iterable[Value], path: Path) -> list[Value]:
    found = list(values)
    for step in path:
        found = [part for whole in found for part in q.parts(whole, step)]
    return found


def _returned(q: Questions, value: Value, function: Function, call: ast.Call) -> Iterator[Value]:
    callee = callees.callee_of(q, value)
    if not callee or function.index.yields or isinstance(function.node, ast.AsyncFunctionDef):
        yield Value(Kind.UNKNOWN, call)
        return
    passed = callee.bind(call)
    found = [each for result in function.results for each in q.values(result)]
    is_opaque = all(v.kind is Kind.UNKNOWN and not v.is_argument for v in found)
    if function.hint and is_opaque and not q.is_certain:
        found = members.annotated(q, function.hint, call) or found
    for each in found:
        if isinstance(each.node, ast.arg) and each.node in passed:
            yield from descend(q, q.values(passed[each.node]), each.path)
        elif each.node is function.receiver and isinstance(call.func, ast.Attribute):
            yield from descend(q, q.values(call.func.value), each.path)
        elif each.node is call or len(each.via) >= _DEEPEST_CALLS or call in each.via:
            yield each
        else:
            yield each._replace(via=(call, *each.via))
    if not function.results or (q.is_certain and _may_return_nothing(function)):
        yield Value(Kind.UNKNOWN, call)


def _may_return_nothing(function: Function) -> bool:
    is_bare = any(statement.value is None for statement in function.index.returns)
    return is_bare or variables.may_reach_end(function)


def _from_library(q: Questions, call: library.Call) -> Iterator[Value]:
    given, node = call.operands, call.node
    firsts = [v for v in q.values(given[0]) if not v.is_none] if given else []
    if call.name == "builtins.getattr" and len(given) > 1:
        yield from (value for owner in firsts for value in _by_name(q, owner, node))
        yield from (value for default in given[2:] for value in q.values(default))
    elif call.name == "builtins.next":
        yield from (part for whole in firsts for part in q.parts(whole, Inside.ITEM))
        yield from (value for default in given[1:] for value in q.values(default))
    elif call.made is Made.ELEMENT:
        key = syntax.string_of(syntax.argument(node, 0))
        yield from (part for whole in firsts for part in q.parts(whole, key or whole.held))
        yield from (value for default in given[2:] for value in q.values(default))
        if q.is_certain and call.last == "get":
            yield Value(Kind.UNKNOWN, node)
    elif call.gives is Kind.UNKNOWN and call.made is Made.COPY:
        for value in firsts:
            is_named = value.kind in (Kind.MODULE, Kind.OBJECT)
            yield Value(value.kind, node, value.ref if is_named else None)
    elif call.made is Made.FIRST or call.owner == "Tensor":
        yield from (_from_method(q, call, node, value) for value in firsts)
    elif call.gives is Kind.UNKNOWN and call.owner == "torch":
        is_tensor = not q.is_certain or (call.last == "where" and len(given) == 3)
        yield Value(Kind.TENSOR if is_tensor else Kind.UNKNOWN, node)
    else:
        is_named = call.gives not in (*TENSORS, *CONTAINERS, Kind.UNKNOWN)
        yield Value(call.gives, node, call.name if is_named else None)


def _from_method(q: Questions, signature: Signature, call: ast.Call, receiver: Value) -> Value:
    """The result of a method, whose receiver may be of another type than its name suggests."""
    is_unknown = receiver.kind is Kind.UNKNOWN
    if signature.made is Made.FIRST:
        is_told = is_unknown and signature.last in ("eval", "train", "weight_norm", "spectral_norm")
        is_initialised = is_unknown and signature.name.startswith("torch.nn.init.")
        if is_initialised or (is_told and not q.is_certain):
            return receiver._replace(kind=signature.gives)
        return receiver
    if is_unknown and f"Module.{signature.last}" in library.SIGNATURES:
        return receiver  # A module or a tensor.
    if receiver.kind is Kind.MODULE:
        return receiver
    if is_unknown and signature.last == "split" and syntax.string_of(syntax.argument(call, 0)):
        return Value(Kind.UNKNOWN if q.is_certain else Kind.CONSTANT, call)  # That of a string.
    is_sure = receiver.kind in TENSORS or signature.gives is Kind.CONSTANT
    gives = Kind.TENSOR if signature.gives is Kind.UNKNOWN and not q.is_certain else signature.gives
    return Value(gives if is_sure or (is_unknown and not q.is_certain) else Kind.UNKNOWN, call)


def _by_name(q: Questions, owner: Value, call: ast.Call) -> Iterator[Value]:
    """`getattr(owner, name)`."""
    key = call.args[1]
    if owner.dotted == "torch.nn" and not q.is_certain:
        yield Value(Kind.CLASS, call, f"torch.nn.{syntax.string_of(key) or 'Module'}")
        return
    names = [syntax.string_of(key)]
    if names == [None] and isinstance(owner.ref, Class) and not q.is_certain:
        known = [p for p in spelling.patterns(q, key) if p.replace(spelling.ANYTHING, "")]
        names = [
            name
            for cls in (q.classes.lineage(owner.ref) if known else ())
            for name in [*cls.index.bindings, *accesses.assigned_names(q.project, cls)]
            if name != "forward" and not name.endswith("__")
            if any(re.fullmatch(pattern, cls.mangled(name)) for pattern in known)
        ]
    is_static = owner.kind is Kind.UNKNOWN and owner.ref is not None
    if not names or None in names or is_static:
        yield Value(Kind.UNKNOWN, call, whole=None if is_static else members.whole_of(q, owner))
    else:
        yield from (v for name in names if name for v in members.member(q, owner, name, call))
