"""Which tensors are on a replica's device."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.scopes import function_of, is_self, own_name
from dpfix.analysis.torchlib import words
from dpfix.analysis.value import TENSORS, Kind, has, only

if TYPE_CHECKING:
    from dpfix.analysis.facts import Facts

_TENSOR_EVIDENCE = (
    torchlib.TENSOR_ATTRIBUTES
    | torchlib.CASTS
    | words("""
    view reshape permute transpose unsqueeze squeeze flatten contiguous to type_as mean sum
    expand repeat chunk unbind detach clone
""")
)
_FACTORIES = words("tensor arange zeros ones full eye linspace rand randn randint empty from_numpy")


class Devices:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._known: dict[ast.AST, bool] = {}
        self._depth = 0

    def is_on_replica(self, node: ast.AST) -> bool:
        """Whether an expression evidently gives a tensor on the replica's device."""
        if node not in self._known and self._depth < 60:
            self._known[node] = False
            self._depth += 1
            self._known[node] = self._is_on_replica(node)
            self._depth -= 1
        return self._known.get(node, False)

    def _is_on_replica(self, node: ast.AST) -> bool:
        on = self.is_on_replica
        match node:
            case ast.arg():
                return self._arrives_on_replica(node)
            case ast.Name(ctx=ast.Load()):
                return any(map(on, variables.definitions(node)))
            case ast.Name():
                if iterable := tree.iterated_into(node):
                    return on(iterable)
                source = tree.value_of(node) or getattr(tree.statement_of(node), "value", None)
                was_before = tree.is_augmented(node) and any(map(on, variables.definitions(node)))
                return was_before or (source is not None and on(source))
            case ast.Attribute():
                values = self._facts.values.of(node)
                if has(values, Kind.PARAMETER, Kind.BUFFER):
                    return not has(values, Kind.TENSOR, Kind.UNKNOWN)
                return node.attr in torchlib.TENSOR_VIEWS and on(node.value)
            case ast.Call():
                return self._returns_on_replica(node)
            case ast.Subscript() | ast.Starred():
                return on(node.value)
            case ast.BinOp() | ast.UnaryOp() | ast.List() | ast.Tuple():
                return any(on(inner) for inner in ast.iter_child_nodes(node))
            case ast.Compare(ops=[ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]):
                return False
            case ast.Compare():
                return any(map(on, [node.left, *node.comparators]))
            case ast.IfExp():
                return on(node.body) or on(node.orelse)
            case ast.ListComp() | ast.GeneratorExp():
                return on(node.elt)
        return False

    def _arrives_on_replica(self, parameter: ast.arg) -> bool:
        function = function_of(parameter)
        if not function or parameter is function.receiver:
            return False
        if only(self._facts.values.of(parameter), Kind.CONSTANT):
            return False
        if self._facts.reach.is_entry(function):
            return tree.field_of(parameter) == "kwarg" or self.is_input_tensor(parameter)
        passed = self._facts.usage.passed(parameter)
        return any(self._facts.reach.runs(node) and self.is_on_replica(node) for node in passed)

    def is_input_tensor(self, parameter: ast.arg) -> bool:
        """An argument that is used as a tensor, or the first of a function where none is."""
        function = function_of(parameter)
        inputs = function.positional[bool(function.receiver) :] if function else []
        is_first = inputs[:1] == [parameter] and not any(map(self.looks_like_tensor, inputs))
        return is_first or self.looks_like_tensor(parameter)

    def looks_like_tensor(self, parameter: ast.arg) -> bool:
        if has(self._facts.values.of(parameter), *TENSORS):
            return True
        for use in variables.uses(parameter):
            attribute, call = tree.attribute_on(use), tree.call_taking(use)
            if attribute and attribute.attr in _TENSOR_EVIDENCE:
                return True
            if call and call.args[:1] == [use] and self.runs_a_layer(call):
                return True
            if call and self._facts.names.dotted(call.func).startswith("torch.nn.functional."):
                return use in call.args[:2]
        return False

    def runs_a_layer(self, call: ast.Call) -> bool:
        return any(v.kind is Kind.MODULE and v.is_member for v in self._facts.values.of(call.func))

    def _returns_on_replica(self, call: ast.Call) -> bool:
        name, func = tree.last_name(call), call.func
        if any(
            v.is_member and v.kind in (Kind.MODULE, Kind.UNKNOWN)
            for v in self._facts.values.of(func)
        ):
            inputs = (n for argument in tree.arguments(call) for n in variables.sources(argument))
            is_layer = self.runs_a_layer(call) or name not in torchlib.NOT_TENSOR_RESULTS
            is_fed = any(isinstance(node, ast.Name) and self.is_on_replica(node) for node in inputs)
            if is_layer and (is_fed or any(map(self.is_on_replica, tree.arguments(call)))):
                return True
        if function := self._facts.values.callee(call):
            results = [statement.value for statement in function.index.returns]
            is_tensor = not only(self._facts.values.of(call), Kind.CONSTANT)
            has_tensor = any(map(self.is_on_replica, tree.arguments(call))) or is_self(
                tree.root_of(func)
            )
            return is_tensor and has_tensor and any(r and self.is_on_replica(r) for r in results)
        if torchlib.makes_tensor(self._facts.names.dotted(func)):
            if device := tree.keyword(call, "device"):
                return self._is_replica_device(device)
            return not self.makes_host_tensor(call) and any(map(self.is_on_replica, call.args))
        is_builtin = isinstance(func, ast.Name) and name in torchlib.READS_ONLY_SHAPE
        if is_builtin or name in torchlib.NOT_TENSOR_RESULTS | {"cpu"}:
            return False
        if not isinstance(func, ast.Attribute) or is_self(func.value):
            # An unknown function of a tensor, as from einops, most likely gives one beside it.
            is_host = "numpy" in self._facts.names.dotted(func) or name in ("type", "str")
            return not is_host and any(map(self.is_on_replica, call.args[:1]))
        if name in torchlib.MOVES and any(map(self._is_replica_device, tree.arguments(call))):
            return True
        return name == "cuda" or self.is_on_replica(func.value)

    def _is_replica_device(self, node: ast.expr) -> bool:
        node = variables.sole_value(node)
        if isinstance(node, ast.Attribute) and node.attr == "device":
            return not is_self(node.value)
        if isinstance(node, ast.Name) and "device" in node.id:
            return True
        return self.is_on_replica(node)

    def makes_host_tensor(self, call: ast.Call) -> bool:
        is_factory = tree.last_name(call) in _FACTORIES or tree.last_name(call).endswith("Tensor")
        return (
            is_factory
            and torchlib.makes_tensor(self._facts.names.dotted(call.func))
            and not tree.keyword(call, "device")
        )

    def plain_name_in(self, node: ast.expr) -> str | None:
        """A variable that certainly is a tensor on the same device as an expression."""
        if isinstance(node, ast.Name):
            return node.id if all(map(self._is_tensor, variables.definitions(node))) else None
        inner: list[ast.expr] = []
        if isinstance(node, ast.BinOp):
            inner = [node.left, node.right]
        elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Tuple):
            inner = [node.value]
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            layers = self._facts.values.of(node.func)
            if self.runs_a_layer(node) and all(
                torchlib.always_has_weight(v.dotted) for v in layers
            ):
                inner = node.args[:1]
            elif node.func.attr in _TENSOR_EVIDENCE - torchlib.MOVES - torchlib.NOT_TENSOR_RESULTS:
                inner = [node.func.value]
        return next(filter(None, map(self.plain_name_in, filter(self.is_on_replica, inner))), None)

    def _is_tensor(self, binding: ast.AST) -> bool:
        function = function_of(binding)
        if function and isinstance(binding, ast.arg):
            is_alone = len(function.positional) == 1 + bool(function.receiver)
            return self.looks_like_tensor(binding) or (is_alone and not function.default(binding))
        values = self._facts.values.of(binding)
        given = [v.node for v in values if isinstance(v.node, ast.arg)]
        defaults = [function.default(parameter) for parameter in given if function]
        if any(isinstance(d, ast.Constant) and not tree.is_none(d) for d in defaults):
            return False
        return not any(value.is_container or value.kind is Kind.CONSTANT for value in values)

    def move_of(self, node: ast.expr) -> ast.Call | None:
        """The call, at the end of a chain of tensor methods, that moves a tensor."""
        call = tree.call_taking(node)
        if call and tree.keyword(call, "device") and call.args[:1] == [node]:
            return call
        while call := tree.method_call_on(node):
            if self.is_move(call):
                return call
            node = call
        return None

    def is_move(self, call: ast.Call) -> bool:
        name = tree.last_name(call)
        if name == "to":
            first = call.args[0] if call.args else None
            is_dtype = first and (
                "dtype" in tree.last_name(first)
                or self._facts.names.dotted(first).startswith("torch.")
            )
            return tree.keyword(call, "device") is not None or bool(first and not is_dtype)
        if name == "type":
            return bool(call.args) and not self._is_plain_dtype(call.args[0])
        return name in torchlib.MOVES

    def _is_plain_dtype(self, node: ast.expr) -> bool:
        dotted = self._facts.names.dotted(node)
        return own_name(node) is None and (
            (isinstance(node, ast.Attribute) and node.attr == "dtype")
            or (dotted.startswith("torch.") and "cuda" not in dotted)
        )
