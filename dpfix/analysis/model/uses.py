"""What the operation around an expression does with its value."""

from __future__ import annotations

import ast

from dpfix.analysis.model import callees, library
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import How, Kind, Use, has
from dpfix.analysis.project import syntax


def classify(q: Questions, node: ast.expr) -> Use:
    """The use that one expression has where it stands. Whatever is not listed is an `ESCAPE`."""
    outer, field = syntax.parent(node), syntax.field_of(node)
    how, name = How.ESCAPE, ""
    match outer:
        case ast.Attribute():
            return _member_use(q, node, outer)
        case ast.Call() if field == "func":
            how = How.CALL
        case ast.Call() | ast.keyword() | ast.Starred():
            return _argument_use(q, node)
        case ast.Subscript() if field == "value":
            how = How.SLICE if isinstance(outer.slice, ast.Slice) else How.INDEX
            if not syntax.is_load(outer):
                action = "setitem" if syntax.is_store(outer) else "delitem"
                how, name = (
                    How.MUTATE,
                    action.replace("item", "slice") if how is How.SLICE else action,
                )
        case ast.Subscript():
            how = How.KEY
        case ast.Tuple() if syntax.field_of(outer) == "slice":
            return Use(How.KEY, node, syntax.parent(outer))
        case ast.Dict() | ast.DictComp() | ast.Set() | ast.SetComp():
            how = How.ITERATE if field == "values" else How.KEY
        case ast.Slice():
            how = How.NUMBER
        case ast.AugAssign() if field == "target":
            how, name = How.MUTATE, type(outer.op).__name__
        case ast.UnaryOp(op=ast.Not()):
            how = How.TRUTH
        case ast.BinOp(op=ast.Mod(), left=ast.Constant(value=str())) | ast.FormattedValue():
            how = How.SHOW
        case ast.BinOp() | ast.UnaryOp() | ast.AugAssign():
            how, name = How.OPERAND, type(outer.op).__name__
        case ast.Compare(ops=[ast.Is() | ast.IsNot()], comparators=[other]) if syntax.is_none(
            other
        ):
            how = How.TRUTH
        case ast.Compare(ops=[ast.In() | ast.NotIn()]) if field == "comparators":
            how = How.CONTAINS
        case ast.Compare():
            how, name = How.COMPARE, type(outer.ops[0]).__name__
        case ast.Expr():
            how = How.DISCARD
        case _ if field == "iter":
            how = How.ITERATE
        case _ if field in ("test", "ifs", "guard"):
            how = How.TRUTH
        case _ if field in ("annotation", "returns"):
            how = How.DISCARD
    return Use(how, node, outer, name)


def _member_use(q: Questions, node: ast.expr, member: ast.Attribute) -> Use:
    call = syntax.call_of(member)
    if not call:
        how = How.ATTRIBUTE if syntax.is_load(member) else How.MUTATE
        is_plain = library.TENSOR_PROPERTIES.get(member.attr) is Kind.CONSTANT
        return Use(
            How.INSPECT if is_plain and how is How.ATTRIBUTE else how, node, member, member.attr
        )
    signature = callees.signature_of(q, call)
    if signature and callees.operands(call, signature)[:1] == [node]:
        return Use(callees.role_of(q, node, call, signature), node, call, member.attr)
    return Use(How.METHOD, node, call, member.attr)


def _argument_use(q: Questions, node: ast.expr) -> Use:
    outer = syntax.parent(node)
    is_spread = isinstance(outer, ast.Starred) or getattr(outer, "arg", "") is None
    argument = outer if isinstance(outer, ast.Starred) else node
    call = syntax.call_taking(argument)
    if not call:
        return Use(How.ITERATE if is_spread else How.ESCAPE, node, syntax.parent(outer))
    name, signature = syntax.last_name(call), callees.signature_of(q, call)
    if not signature:
        is_layer = _runs_a_layer(q, call) and not is_spread
        return Use(
            How.ITERATE if is_spread else How.OPERAND if is_layer else How.ESCAPE, node, call, name
        )
    how = callees.role_of(q, argument, call, signature)
    if isinstance(outer, ast.keyword) and outer.arg and how in (How.ITERATE, How.ADD):
        how = How.ESCAPE  # `flow` takes `dict(key=value)`.
    elif how in (How.ADD, How.STORE, How.REGISTER) and _is_a_key(node, call, signature):
        how = How.KEY
    elif how is How.KEY and call.args[:1] != [node]:  # The default of `get` is handed on.
        how = How.ESCAPE if signature.name.startswith(("dict.", "list.")) else how
    return Use(how, node, call, name)


def _is_a_key(node: ast.expr, call: ast.Call, signature: library.Signature) -> bool:
    """The first of two arguments to `insert`, `add_module` and their like."""
    given = callees.operands(call, signature)
    return signature.first is How.MUTATE and len(given) > 2 and given[1] is node


def _runs_a_layer(q: Questions, call: ast.Call) -> bool:
    """Whether a call runs one of torch's own layers, which computes with its arguments."""
    values = [value for value in q.values(call.func) if not value.is_none]
    is_own = all(value.dotted in library.LAYERS for value in values)
    return is_own and has(values, Kind.MODULE)
