"""What a call runs: a function of the project, or something in the library table."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dpfix.analysis.model import library
from dpfix.analysis.model.library import Signature
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import TENSORS, Callee, How, Kind, Value
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, Function
from dpfix.analysis.solver import query

_OWNERS = ("Tensor", "Module", "list", "dict", "str")
_TRANSPARENT = (
    *("staticmethod", "classmethod", "property", "setter", "abstractmethod"),
    *("no_grad", "inference_mode", "export", "ignore", "unused", "wraps"),
)


def is_plain(function: Function) -> bool:
    """Whether no decorator may change what a function takes and gives."""
    return all(syntax.last_name(decorator) in _TRANSPARENT for decorator in function.decorators)


def library_method(owner: Value, name: str) -> str | None:
    """The table's name for a method of a value. One of unknown type has what the name suggests."""
    if owner.kind in TENSORS:
        return f"Tensor.{name}"
    kinds: tuple[str, ...] = {
        Kind.MODULE: ("Module", "list", "dict") if _may_be_container(owner) else ("Module",),
        Kind.DICT: ("dict",),
        Kind.UNKNOWN: ("Tensor", "Module", "dict", "list"),
        Kind.CONSTANT: ("str",),
        **dict.fromkeys([Kind.LIST, Kind.TUPLE, Kind.ITERABLE], ("list",)),
    }.get(owner.kind, ())
    return next((f"{k}.{name}" for k in kinds if f"{k}.{name}" in library.SIGNATURES), None)


def _may_be_container(module: Value) -> bool:
    return module.dotted not in library.LAYERS or library.is_container(module.dotted)


def signature_of(q: Questions, call: ast.Call) -> Signature | None:
    """What a call does, if it is one into a known library."""
    values = q.values(call.func)
    names = [v.dotted for v in values if v.kind not in (Kind.MODULE, Kind.OBJECT) and v.dotted]
    if q.is_certain and len(names) < sum(not value.is_none for value in values):
        return None
    found = [library.signature(name, is_certain=q.is_certain) for name in names]
    if q.is_certain and len({each and (each.first, each.rest) for each in found}) > 1:
        return None
    return next(filter(None, found), None)


def operands(call: ast.Call, signature: Signature) -> list[ast.expr]:
    """A library call's positional arguments, after its receiver if it is a method."""
    is_method = signature.name.partition(".")[0] in _OWNERS
    if is_method and isinstance(call.func, ast.Attribute):
        return [call.func.value, *call.args]
    return call.args


def role_of(q: Questions, node: ast.AST, call: ast.Call, signature: Signature) -> How:
    """What a library call does with one of its arguments."""
    outer = syntax.parent(node)
    if isinstance(outer, ast.keyword) and outer.arg in library.KEYWORDS:
        return library.KEYWORDS[outer.arg]
    is_first = operands(call, signature)[:1] == [node] or not operands(call, signature)
    how = signature.first if is_first else signature.rest
    if is_first and how in (How.OPERAND, How.MOVE):
        if syntax.keyword(call, "inplace"):
            return How.MUTATE
        if signature.name.startswith(("torch.", "Tensor.")):
            return How.MOVE if is_move(q, call, signature) else How.OPERAND
    return how


def is_move(q: Questions, call: ast.Call, signature: Signature) -> bool:
    """Whether a call names a device for its result, as `to(dtype)` does not."""
    if syntax.keyword(call, "device"):
        return True
    if signature.first is not How.MOVE or signature.last not in ("to", "type"):
        return signature.first is How.MOVE
    first = call.args[0] if call.args else None
    name = q.names.dotted(first) if first else ""
    is_dtype = name.startswith("torch.") and not name.endswith("Tensor")
    return first is not None and not (is_dtype or syntax.last_name(first).endswith("dtype"))


@query("values")
def callees(q: Questions, call: ast.Call) -> Iterator[Callee | None]:
    """The project's functions that a call may run. None stands for anything else."""
    for value in q.values(call.func):
        for each in q.given(value) if q.is_certain else [value]:
            if not each.is_none:
                yield callee_of(q, each)


def callee_of(q: Questions, value: Value) -> Callee | None:
    function, skipped = value.ref, int(value.kind is not Kind.FUNCTION)
    if isinstance(function, Class):
        names = ["__init__"] if value.kind is Kind.CLASS else ["__call__", "forward"]
        found = (q.classes.method(function, name) for name in names)
        function = next(filter(None, found), None)
    if not isinstance(function, Function) or (q.is_certain and not is_plain(function)):
        return None
    return Callee(function, skipped or int(function.is_marked("classmethod")))


def first_parameters(q: Questions, callback: ast.expr) -> Iterator[ast.arg | None]:
    """Where a callback receives its argument. None stands for code out of sight."""
    for value in (given for each in q.values(callback) for given in q.given(each)):
        callee = callee_of(q, value)
        if not value.is_none:
            yield next(iter(callee.function.positional[callee.skipped :]), None) if callee else None
