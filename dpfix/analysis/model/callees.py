"""What a call runs: a function of the project, or something in the library table."""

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
_TRANSPARENT = ("staticmethod", "classmethod", "property", "setter", "abstractmethod", "wraps")

_TORCH_MARKS = ("no_grad", "inference_mode", "export", "ignore", "unused")


def is_plain(function: Function) -> bool:
    """Whether no decorator may change what a function takes and gives."""
    return all(syntax.last_name(d) in _TRANSPARENT + _TORCH_MARKS for d in function.decorators)


def library_call(q: Questions, node: ast.AST) -> library.Call | None:
    """What a node does, if it is a call into a known library."""
    if not isinstance(node, ast.Call):
        return None
    values = q.values(node.func)
    names = [v.dotted for v in values if v.kind not in (Kind.MODULE, Kind.OBJECT) and v.dotted]
    if q.is_certain and len(names) < sum(not value.is_none for value in values):
        return None
    found = [library.signature(name, is_certain=q.is_certain) for name in names]
    if q.is_certain and len({each and (each.first, each.rest) for each in found}) > 1:
        return None
    return next((at_call(q, signature, node) for signature in found if signature), None)


def at_call(q: Questions, signature: Signature, call: ast.Call) -> library.Call:
    receiver = syntax.receiver_of(call) if signature.owner in _OWNERS else None
    operands = [receiver, *call.args] if receiver else call.args
    is_move = bool(syntax.keyword(call, "device")) or _moves(q, signature, call)
    found = library.Call(**vars(signature), node=call, operands=operands, is_move=is_move)
    if is_move and signature.last == "type" and call.args:
        if library.is_host_type(q.names.dotted(call.args[0])):
            found.lands = library.Lands.HOST
    return found


def _moves(q: Questions, signature: Signature, call: ast.Call) -> bool:
    if signature.first is not How.MOVE or signature.last not in ("to", "type"):
        return signature.first is How.MOVE
    if not call.args:
        return False
    name = q.names.dotted(call.args[0])
    is_dtype = name.startswith("torch.") and not name.endswith("Tensor")
    return not (is_dtype or syntax.last_name(call.args[0]).endswith("dtype"))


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
    return not library.is_leaf_layer(module.dotted)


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
    for value in q.origins(callback):
        callee = callee_of(q, value)
        if not value.is_none:
            yield next(iter(callee.function.positional[callee.skipped :]), None) if callee else None
