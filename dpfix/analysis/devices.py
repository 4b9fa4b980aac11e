"""Which tensors are on a replica's device, and where a tensor from elsewhere meets them."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.scopes import Function, function_of, is_self, own_name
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
_TAKES_ANY_DEVICE = words("""
    copy_ new_tensor expand_as view_as reshape_as as_tensor tensor repeat expand view reshape
    pack_padded_sequence split size
""")
_FACTORIES = words("tensor arange zeros ones full eye linspace rand randn randint empty from_numpy")
_READS_ONLY_SHAPE = words("len isinstance range print int float bool hasattr is_tensor")


class Outcome(Enum):
    MEETS = auto()
    """It is combined with a tensor on the replica's device."""
    HARMLESS = auto()
    """It is moved first, or only its shape is read."""
    OTHER = auto()
    """It is used on the host, or goes where the analysis cannot follow."""


class Encounter(NamedTuple):
    outcome: Outcome
    node: ast.expr
    """The expression that carries the tensor's device at this point."""
    partner: ast.expr | None = None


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
                outer = next((n for n in tree.outward(node) if hasattr(n, "iter")), None)
                if outer and tree.is_inside(node, outer.target):  # type: ignore[attr-defined]
                    return on(outer.iter)
                source = tree.value_of(node) or getattr(tree.statement_of(node), "value", None)
                was_before = tree.is_augmented(node) and any(map(on, variables.definitions(node)))
                return was_before or (source is not None and on(source))
            case ast.Attribute():
                if has(self._facts.values.of(node), Kind.PARAMETER, Kind.BUFFER):
                    return True
                return node.attr in ("data", "T", "mT", "real", "imag") and on(node.value)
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
            is_batch = parameter in function.positional[1:2] or tree.field_of(parameter) == "kwarg"
            return is_batch or self.looks_like_tensor(parameter)
        passed = self._facts.usage.passed(parameter)
        return any(self._facts.reach.runs(node) and self.is_on_replica(node) for node in passed)

    def looks_like_tensor(self, parameter: ast.arg) -> bool:
        if has(self._facts.values.of(parameter), *TENSORS):
            return True
        for use in variables.uses(parameter):
            attribute, call = tree.attribute_on(use), tree.call_taking(use)
            if attribute and attribute.attr in _TENSOR_EVIDENCE:
                return True
            if call and call.args[:1] == [use] and self._computes(call):
                return True
            if call and self._facts.names.dotted(call.func).startswith("torch.nn.functional."):
                return use in call.args[:2]
        return False

    def _computes(self, call: ast.Call) -> bool:
        return any(v.kind is Kind.MODULE and v.is_member for v in self._facts.values.of(call.func))

    def _returns_on_replica(self, call: ast.Call) -> bool:
        name, func = tree.last_name(call), call.func
        if any(
            v.is_member and v.kind in (Kind.MODULE, Kind.UNKNOWN)
            for v in self._facts.values.of(func)
        ):
            inputs = (n for argument in tree.arguments(call) for n in variables.sources(argument))
            is_layer = self._computes(call) or name not in torchlib.NOT_TENSOR_RESULTS
            is_fed = any(isinstance(node, ast.Name) and self.is_on_replica(node) for node in inputs)
            if is_layer and (is_fed or any(map(self.is_on_replica, tree.arguments(call)))):
                return True
        if function := self.callee(call):
            results = [statement.value for statement in function.index.returns]
            is_tensor = not only(self._facts.values.of(call), Kind.CONSTANT)
            has_tensor = any(map(self.is_on_replica, tree.arguments(call)))
            return is_tensor and has_tensor and any(r and self.is_on_replica(r) for r in results)
        if torchlib.makes_tensor(self._facts.names.dotted(func)):
            if device := tree.keyword(call, "device"):
                return self._is_replica_device(device)
            return not self.makes_host_tensor(call) and any(map(self.is_on_replica, call.args))
        if name in torchlib.NOT_TENSOR_RESULTS | _READS_ONLY_SHAPE | {"cpu"}:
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

    def callee(self, call: ast.Call) -> Function | None:
        for value in self._facts.values.of(call.func):
            if isinstance(value.ref, Function) and value.kind in (Kind.FUNCTION, Kind.METHOD):
                return value.ref
        return None

    def makes_host_tensor(self, call: ast.Call) -> bool:
        is_factory = tree.last_name(call) in _FACTORIES or tree.last_name(call).endswith("Tensor")
        return (
            is_factory
            and torchlib.makes_tensor(self._facts.names.dotted(call.func))
            and not tree.keyword(call, "device")
        )

    def plain_name_in(self, node: ast.expr) -> str | None:
        """A variable that certainly is a tensor on the same device as an expression."""
        while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            if node.func.attr not in _TENSOR_EVIDENCE - torchlib.MOVES:
                return None
            node = node.func.value
        if not isinstance(node, ast.Name):
            return None
        return node.id if all(map(self._is_tensor, variables.definitions(node))) else None

    def _is_tensor(self, binding: ast.AST) -> bool:
        if isinstance(binding, ast.arg):
            return self.looks_like_tensor(binding) or self._is_used_as_tensor(binding)
        values = self._facts.values.of(binding)
        return not any(value.is_container or value.kind is Kind.CONSTANT for value in values)

    def _is_used_as_tensor(self, parameter: ast.arg) -> bool:
        function = function_of(parameter)
        return bool(
            function and parameter in function.positional[1:2] and not function.default(parameter)
        )

    def follow(self, node: ast.expr) -> list[Encounter]:
        """What becomes of the tensor that an expression gives, and of those computed from it."""
        found: list[Encounter] = []
        pending: list[tuple[ast.expr, tuple[ast.Call, ...]]] = [(node, ())]
        seen = {node}
        for current, calls in pending:
            for step in self._steps(current, calls):
                if isinstance(step, Encounter):
                    found.append(step)
                elif step[0] not in seen and len(seen) < 500:
                    seen.add(step[0])
                    pending.append(step)
        return found

    def _steps(
        self, node: ast.expr, calls: tuple[ast.Call, ...]
    ) -> Iterator[Encounter | tuple[ast.expr, tuple[ast.Call, ...]]]:
        outer = tree.parent(node)
        if call := tree.call_taking(node):
            function = self.callee(call)
            if function and len(calls) < 4:
                for parameter, argument in function.bind(call).items():
                    uses = variables.uses(parameter) if argument is node else []
                    if any(self._is_rebound_moved(use) for use in uses):
                        yield Encounter(Outcome.HARMLESS, node)
                    else:
                        yield from ((use, (*calls, call)) for use in uses)
                return
        if isinstance(outer, ast.Return):
            if calls:
                yield calls[-1], calls[:-1]
            elif (function := function_of(node)) and not self._facts.reach.is_entry(function):
                yield from ((caller, ()) for caller in self._facts.usage.calls(function))
            return
        if targets := tree.targets_of(node):
            for target in targets:
                if not isinstance(target, ast.Name):
                    yield Encounter(Outcome.OTHER, node)
                    continue
                uses = variables.uses(target)
                if any(self._is_rebound_moved(use) for use in uses):
                    yield Encounter(Outcome.HARMLESS, node)
                else:
                    yield from ((use, calls) for use in uses)
            return
        step = self._step(node, outer)
        yield step if isinstance(step, Encounter) else (step, calls)

    def _is_rebound_moved(self, use: ast.expr) -> bool:
        """`t = t.to(device)`, perhaps under a condition that says it is needed."""
        call = self.move_of(use)
        return bool(call and any(tree.same(t, use) for t in tree.targets_of(call)))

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

    def _step(self, node: ast.expr, outer: ast.AST) -> Encounter | ast.expr:
        """The encounter that ends a tensor's way here, or the expression that carries it on."""
        others: list[ast.expr] = []
        carrier = outer
        match outer:
            case ast.Attribute():
                call = tree.call_of(outer)
                if outer.attr in ("numpy", "device"):
                    return Encounter(Outcome.OTHER, node)
                if outer.attr in torchlib.NOT_TENSOR_RESULTS or (call and self.is_move(call)):
                    return Encounter(Outcome.HARMLESS, node)
                if call and outer.attr not in _TAKES_ANY_DEVICE:
                    others = tree.arguments(call)
                carrier = call or outer
            case ast.Subscript() if outer.value is node:
                others = outer.slice.elts if isinstance(outer.slice, ast.Tuple) else [outer.slice]
            case ast.Compare(ops=[ast.Is() | ast.IsNot()]):
                return Encounter(Outcome.HARMLESS, node)
            case ast.BinOp():
                others = [outer.left, outer.right]
            case ast.Compare():
                others = [outer.left, *outer.comparators]
            case ast.AugAssign() if isinstance(outer.target, ast.Name):
                is_met = outer.value is node and any(
                    map(self.is_on_replica, variables.definitions(outer.target))
                )
                if is_met:
                    return Encounter(Outcome.MEETS, node, outer.target)
                others = [outer.value]
            case ast.List() | ast.Tuple() if tree.call_taking(outer):
                others = outer.elts
            case ast.Call() | ast.keyword():
                return self._step_into(node)
            case ast.UnaryOp() | ast.IfExp() if tree.field_of(node) != "test":
                pass
            case _:
                return Encounter(Outcome.OTHER, node)
        return self._combine(node, others, carrier)

    def _step_into(self, node: ast.expr) -> Encounter | ast.expr:
        call = tree.call_taking(node)
        if call is None:
            return Encounter(Outcome.OTHER, node)
        name, dotted = tree.last_name(call), self._facts.names.dotted(call.func)
        if name in _READS_ONLY_SHAPE or name == "new_tensor" or tree.keyword(call, "device"):
            return Encounter(Outcome.HARMLESS, node)
        if torchlib.makes_tensor(dotted) or dotted == "torch.autograd.Variable":
            return self._combine(node, tree.arguments(call), call)
        layers = self._facts.values.of(call.func)
        if self._computes(call) and all(torchlib.nn_name(layer.dotted) for layer in layers):
            if all(torchlib.is_weightless(layer.dotted) for layer in layers):
                return self._combine(node, tree.arguments(call), call)
            return Encounter(Outcome.MEETS, node)
        is_method = isinstance(call.func, ast.Attribute) and name not in _TAKES_ANY_DEVICE
        if is_method and name not in torchlib.MOVES and isinstance(call.func, ast.Attribute):
            step = self._combine(node, [call.func.value], call)
            if isinstance(step, Encounter):
                return step
        return Encounter(Outcome.OTHER, node)

    def _combine(
        self, node: ast.expr, others: list[ast.expr], carrier: ast.AST
    ) -> Encounter | ast.expr:
        others = [other for other in others if other is not node]
        if partner := next((other for other in others if self.is_on_replica(other)), None):
            return Encounter(Outcome.MEETS, node, partner)
        return carrier if isinstance(carrier, ast.expr) else Encounter(Outcome.OTHER, node)
