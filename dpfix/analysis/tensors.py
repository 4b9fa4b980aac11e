"""What can be told about a tensor from the expression that makes it."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.scopes import code, default_of, scope_of
from dpfix.analysis.value import TENSORS, Kind, Value, only

if TYPE_CHECKING:
    from dpfix.analysis.facts import Facts

_CONVERSIONS = torchlib.MOVES | {"float", "double", "half", "bfloat16", "cpu"}
_MAKES_ARRAY = re.compile(
    r"array|zeros|ones|full|eye|range|space|load|stack|concat|outer|grid|tile|repeat|rand|diag|scipy"
)
_RANGES = ("arange", "linspace", "logspace")
_REDUCTIONS = ("sum", "mean", "max", "min", "prod", "norm", "std", "var")
_ELEMENTWISE = _CONVERSIONS | torchlib.words("log exp sqrt rsqrt abs clone detach long int pow")


def converted_parameter(facts: Facts, node: ast.AST) -> ast.AST | None:
    """For `nn.Parameter(t).cuda()` and the like, where the parameter is made."""
    start = node
    while (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr in _CONVERSIONS
    ):
        node = node.func.value
    values = facts.values.of(node) if node is not start else []
    is_made_here = only(values, Kind.PARAMETER) and not values[0].is_member
    return values[0].node if is_made_here and isinstance(values[0].node, ast.Call) else None


def is_no_conversion(parameter: Value, method: str) -> bool:
    """The usual tensor is float32 on the CPU already, and then the parameter itself comes back."""
    is_other_dtype = re.search(r"numpy|np\.|double|float64|half|arange|dtype", code(parameter.node))
    return not parameter.is_member and (
        method == "cpu" or (method == "float" and not is_other_dtype)
    )


def is_cpu_scalar(facts: Facts, value: Value) -> bool:
    """A tensor without dimensions, left on the CPU, mixes with those of any device."""
    return not is_placed(facts, value) and _is_scalar(facts, value.node, 8)


def is_cpu_vector(facts: Facts, value: Value) -> bool:
    """A tensor with one dimension, left on the CPU: each of its elements is a scalar."""
    node = value.node
    while isinstance(node, ast.Call) and tree.last_name(node) in _ELEMENTWISE | {
        "cumprod",
        "cumsum",
    }:
        is_method = isinstance(node.func, ast.Attribute) and not facts.names.dotted(node.func)
        inner = getattr(node.func, "value", None) if is_method else next(iter(node.args), None)
        node = variables.sole_value(inner) if inner else ast.Pass()
    if not isinstance(node, ast.Call) or is_placed(facts, value):
        return False
    if not node.args:
        return tree.last_name(node) in _RANGES
    name, first = tree.last_name(node), variables.sole_value(node.args[0])
    if isinstance(first, ast.List | ast.Tuple) and name == "cat":
        parts = [part for element in first.elts[:1] for part in facts.values.of(element)]
        return bool(parts) and all(is_cpu_vector(facts, part) for part in parts)
    first = _shown_by_default(first)
    if isinstance(first, ast.List | ast.Tuple) and name.lower().endswith("tensor"):
        return all(only(facts.values.of(element), Kind.CONSTANT) for element in first.elts)
    is_sized = name in ("zeros", "ones", "rand", "randn") and len(node.args) == 1
    return name in _RANGES or (is_sized and isinstance(first, ast.Constant))


def _shown_by_default(node: ast.expr) -> ast.expr:
    """A parameter's default shows the shape of what callers pass."""
    parameter = variables.sole_parameter(node)
    default = parameter and scope_of(parameter) is scope_of(node) and default_of(parameter)
    return default if isinstance(default, ast.List | ast.Tuple) else node


def is_placeholder(node: ast.AST) -> bool:
    """A tensor without elements."""
    return bool(
        re.fullmatch(r"[\w.]+\.(?:(?:empty|zeros)\(0\)|[Tt]ensor\((?:\[\])?\))", code(node))
    )


def needs_gradients(facts: Facts, sources: set[ast.AST]) -> bool:
    """Whether a tensor made from some expressions is a leaf that trains, or follows a parameter."""
    for node in sources:
        if isinstance(node, ast.keyword) and node.arg == "requires_grad":
            if code(node.value) != "False":
                return True
        elif isinstance(node, ast.Call) and tree.last_name(node) == "requires_grad_":
            if [code(argument) for argument in tree.arguments(node)] != ["False"]:
                return True
        elif isinstance(node, ast.Attribute | ast.Call) and only(
            facts.values.of(node), Kind.PARAMETER
        ):
            taken = tree.last_name(tree.attribute_on(node) or tree.call_taking(node) or node)
            is_cut = taken in torchlib.NOT_TENSOR_RESULTS | {"data", "detach"}
            if not (is_cut or taken.endswith("_like") or taken.startswith("new")):
                return True
    return False


def origins(facts: Facts, made: list[Value]) -> set[ast.AST]:
    """The expressions that some tensors are computed from, in the helpers that make them too."""
    found = {node for value in made for node in variables.sources(value.node)}
    calls = [node for node in found if isinstance(node, ast.Call) and facts.values.callee(node)]
    return found.union(
        *(variables.sources(v.node) for call in calls for v in facts.values.of(call))
    )


def is_changed_in_place(node: ast.expr) -> bool:
    outer = tree.parent(node)
    while isinstance(outer, ast.Subscript | ast.Attribute) and outer.value is node:
        if isinstance(outer, ast.Attribute) and outer.attr.endswith("_"):
            return True
        node, outer = outer, tree.parent(outer)
    return tree.is_store(node)


def is_placed(facts: Facts, value: Value) -> bool:
    calls = [node for node in variables.sources(value.node) if isinstance(node, ast.Call)]
    return any(tree.keyword(call, "device") or facts.devices.is_move(call) for call in calls)


def _is_scalar(facts: Facts, node: ast.AST, depth: int) -> bool:
    def all_scalar(parts: list[ast.expr]) -> bool:
        tensors = [v for part in parts for v in facts.values.of(part) if v.kind in TENSORS]
        return depth > 0 and all(_is_scalar(facts, value.node, depth - 1) for value in tensors)

    if isinstance(node, ast.BinOp):
        return all_scalar([node.left, node.right])
    if isinstance(node, ast.UnaryOp):
        return all_scalar([node.operand])
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        return all(is_cpu_vector(facts, value) for value in facts.values.of(node.value))
    if not isinstance(node, ast.Call):
        return False
    name, is_function = tree.last_name(node), bool(facts.names.dotted(node.func))
    if name in ("tensor", "as_tensor", "scalar_tensor") and node.args:
        return _may_be_number(facts, node.args[0])
    if name in ("zeros", "ones", "empty", "full", "rand", "randn") and node.args:
        return code(node.args[0]) in ("()", "[]")
    if name in ("Buffer", "Parameter", "register_buffer"):
        return all_scalar(node.args[name == "register_buffer" :][:1])
    if name in _REDUCTIONS:
        return len(tree.arguments(node)) == is_function
    if name in _ELEMENTWISE and isinstance(node.func, ast.Attribute):
        return all_scalar(node.args[:1] if is_function else [node.func.value])
    return False


def _may_be_number(facts: Facts, node: ast.expr) -> bool:
    """Unless the argument, its default or what callers pass shows a sequence or an array."""
    for value in facts.values.of(node):
        given = facts.usage.from_callers(value)
        if default := default_of(value.node):
            given = given + facts.values.of(default)
        if any(v.is_container or v.kind is Kind.TENSOR or _is_array(facts, v) for v in given):
            return False
    return True


def _is_array(facts: Facts, value: Value) -> bool:
    calls = [node for node in variables.sources(value.node) if isinstance(node, ast.Call)]
    names = [facts.names.dotted(call.func) for call in calls]
    return any(
        name.startswith(("numpy.", "scipy.")) and _MAKES_ARRAY.search(name) for name in names
    )
