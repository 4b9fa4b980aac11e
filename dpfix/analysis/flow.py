"""Follows a tensor through the code, to where it is moved or meets one on the replica's device."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.scopes import function_of
from dpfix.analysis.torchlib import words

if TYPE_CHECKING:
    from dpfix.analysis.facts import Facts

_TAKES_ANY_DEVICE = words("""
    copy_ new_tensor expand_as view_as reshape_as as_tensor tensor repeat expand view reshape
    pack_padded_sequence split size
""")
_REARRANGES = words("rearrange repeat reduce einsum")


class Outcome(Enum):
    MEETS = auto()
    """It is combined with a tensor on the replica's device."""
    MOVED = auto()
    INSPECTED = auto()
    """Only its shape or values are read."""
    OTHER = auto()
    """It is used on the host, or goes where the analysis cannot follow."""


class Encounter(NamedTuple):
    outcome: Outcome
    node: ast.expr
    """The expression that carries the tensor's device at this point."""
    partner: ast.expr | None = None


class Flow:
    def __init__(self, facts: Facts) -> None:
        self._facts, self._devices = facts, facts.devices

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
            function = self._facts.values.callee(call)
            if function and len(calls) < 4:
                for parameter in function.receiving(call, node):
                    yield from self._through(parameter, node, (*calls, call))
                return
        if isinstance(outer, ast.Return):
            if calls:
                yield calls[-1], calls[:-1]
            elif (function := function_of(node)) and not self._facts.reach.is_entry(function):
                callers = list(self._facts.usage.calls(function))
                yield from ((caller, ()) for caller in callers if self._facts.reach.runs(caller))
                if not (callers and all(map(self._facts.reach.runs, callers))):
                    yield Encounter(Outcome.OTHER, node)
            return
        if targets := tree.targets_of(node):
            for target in targets:
                if isinstance(target, ast.Name):
                    yield from self._through(target, node, calls)
                else:
                    yield Encounter(Outcome.OTHER, node)
            return
        step = self._step(node, outer)
        yield step if isinstance(step, Encounter) else (step, calls)

    def _through(
        self, binding: ast.AST, node: ast.expr, calls: tuple[ast.Call, ...]
    ) -> list[Encounter | tuple[ast.expr, tuple[ast.Call, ...]]]:
        """Go on at the uses of the variable that a tensor is put in, unless that gets moved."""
        uses = variables.uses(binding)
        if any(map(self.is_rebound_moved, uses)):
            return [Encounter(Outcome.MOVED, node)]
        return [(use, calls) for use in uses]

    def _is_moved_in_other_arm(self, node: ast.expr, choice: ast.IfExp) -> bool:
        twins = [
            n for n in tree.find_all(choice, type(node)) if n is not node and tree.same(n, node)
        ]
        return any(map(self._devices.move_of, twins))

    def is_rebound_moved(self, use: ast.expr) -> bool:
        """`t = t.to(device)`, perhaps under a condition that says it is needed."""
        call = self._devices.move_of(use)
        return bool(call and any(tree.same(t, use) for t in tree.targets_of(call)))

    def _step(self, node: ast.expr, outer: ast.AST) -> Encounter | ast.expr:
        """The encounter that ends a tensor's way here, or the expression that carries it on."""
        others: list[ast.expr] = []
        carrier = outer
        match outer:
            case ast.Attribute():
                call = tree.call_of(outer)
                if outer.attr in ("numpy", "device"):
                    return Encounter(Outcome.OTHER, node)
                if call and self._devices.is_move(call):
                    return Encounter(Outcome.MOVED, node)
                if outer.attr in torchlib.NOT_TENSOR_RESULTS:
                    return Encounter(Outcome.INSPECTED, node)
                if call and outer.attr not in _TAKES_ANY_DEVICE:
                    others = tree.arguments(call)
                carrier = call or outer
            case ast.Subscript() if outer.value is node:
                others = outer.slice.elts if isinstance(outer.slice, ast.Tuple) else [outer.slice]
            case ast.Compare(ops=[ast.Is() | ast.IsNot()]):
                return Encounter(Outcome.INSPECTED, node)
            case ast.BinOp():
                others = [outer.left, outer.right]
            case ast.Compare():
                others = [outer.left, *outer.comparators]
            case ast.AugAssign() if isinstance(outer.target, ast.Name):
                is_met = outer.value is node and any(
                    map(self._devices.is_on_replica, variables.definitions(outer.target))
                )
                if is_met:
                    return Encounter(Outcome.MEETS, node, outer.target)
                others = [outer.value]
            case ast.List() | ast.Tuple() if tree.call_taking(outer):
                others = outer.elts
            case ast.Call() | ast.keyword():
                return self._step_into(node)
            case ast.IfExp() if self._is_moved_in_other_arm(node, outer):
                return Encounter(Outcome.MOVED, node)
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
        if name == "new_tensor" or tree.keyword(call, "device"):
            return Encounter(Outcome.MOVED, node)
        if name in torchlib.READS_ONLY_SHAPE:
            return Encounter(Outcome.INSPECTED, node)
        if name in _REARRANGES and dotted:
            return self._combine(node, tree.arguments(call), call)
        if torchlib.makes_tensor(dotted) or dotted == "torch.autograd.Variable":
            return self._combine(node, tree.arguments(call), call)
        layers = self._facts.values.of(call.func)
        if self._devices.runs_a_layer(call) and all(
            torchlib.nn_name(layer.dotted) for layer in layers
        ):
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
        if partner := next((other for other in others if self._devices.is_on_replica(other)), None):
            return Encounter(Outcome.MEETS, node, partner)
        return carrier if isinstance(carrier, ast.expr) else Encounter(Outcome.OTHER, node)
