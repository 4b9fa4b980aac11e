"""What the operation around an expression does with its value."""

import ast

from dpfix.analysis.model import library
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import How, Kind, Use, has
from dpfix.analysis.project import syntax


def classify(q: Questions, node: ast.AST) -> Use:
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
            how, part = (
                (How.SLICE, "slice") if isinstance(outer.slice, ast.Slice) else (How.INDEX, "item")
            )
            if not syntax.is_load(outer):
                how, name = How.MUTATE, f"set{part}" if syntax.is_store(outer) else f"del{part}"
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
        case ast.Compare(ops=[ast.Is() | ast.IsNot()], comparators=[ast.Constant(value=None)]):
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


def _member_use(q: Questions, node: ast.AST, member: ast.Attribute) -> Use:
    if called := syntax.call_of(member):
        call = q.library_call(called)
        how = call.role_of(node) if call and call.is_first(node) else How.METHOD
        return Use(how, node, called, member.attr)
    if not syntax.is_load(member):
        return Use(How.MUTATE, node, member, member.attr)
    is_plain = library.TENSOR_PROPERTIES.get(member.attr) is Kind.CONSTANT
    return Use(How.INSPECT if is_plain else How.ATTRIBUTE, node, member, member.attr)


def _argument_use(q: Questions, node: ast.AST) -> Use:
    outer, is_unpacked = syntax.parent(node), syntax.is_unpacked(node)
    argument = outer if isinstance(outer, ast.Starred) else node
    at = syntax.call_taking(argument)
    if not at:
        return Use(How.ITERATE if is_unpacked else How.ESCAPE, node, syntax.parent(outer))
    if call := q.library_call(at):
        how = _role_of(argument, call)
    elif is_unpacked:
        how = How.ITERATE
    else:
        how = _role_in_layer(q, at)
    return Use(how, node, at, syntax.last_name(at))


def _role_of(argument: ast.AST, call: library.Call) -> How:
    how, is_second = call.role_of(argument), call.operands[1:2] == [argument]
    if syntax.keyword_name(argument) and how in (How.ITERATE, How.ADD):
        return How.ESCAPE  # `flow` takes `dict(key=value)`.
    if call.first is How.MUTATE and how in (How.ADD, How.STORE, How.REGISTER):
        # The first of two arguments to `insert`, `add_module` and their like.
        return How.KEY if is_second and call.operands[2:] else how
    is_default = how is How.KEY and call.owner in ("dict", "list") and not is_second
    return How.ESCAPE if is_default else how


def _role_in_layer(q: Questions, call: ast.Call) -> How:
    """One of torch's own layers computes with its arguments. One like ReLU may change them."""
    values = [value for value in q.called(call) if not value.is_none]
    layers = [library.LAYERS.get(value.dotted) for value in values]
    if not (all(layers) and has(values, Kind.MODULE)):
        return How.ESCAPE
    is_pure = all(layer and (layer.has_weights or layer.options) for layer in layers)
    is_loss = all(library.is_loss(value.dotted) for value in values)
    return How.OPERAND if is_pure or is_loss or not q.is_certain else How.ESCAPE
