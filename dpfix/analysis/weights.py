"""What is certain about a module's weights: which comes first, and which inputs sit beside them."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.attributes import is_assignment
from dpfix.analysis.scopes import Class, Function, code, function_of, is_self, own_name, scope_of
from dpfix.analysis.torchlib import words
from dpfix.analysis.value import Kind, Value, has, only

if TYPE_CHECKING:
    from dpfix.analysis.facts import Facts

_KEEPS_DEVICE = torchlib.CASTS | words("""
    view reshape flatten permute transpose unsqueeze squeeze contiguous relu tanh sigmoid gelu
    dropout mean sum softmax
""")
_REPARAMETRISED = re.compile(r"weight_norm|spectral_norm|parametriz|prune|quantize")
_PLACED = re.compile(r"\.(to|cuda|cpu)\(|device")
_HAS_PARAMETERS = re.compile(
    r"torch\.nn\.((LSTM|GRU|RNN)(Cell)?|MultiheadAttention|Transformer\w*)"
)


class Weights:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._first: dict[Class, str | None] = {}

    def input_beside_weights(self, site: ast.expr) -> str | None:
        """A required argument that, at the site, is a tensor on the device of the weights."""
        function = function_of(site)
        if not (function and function.receiver) or tree.enclosing(site, ast.Lambda):
            return None
        for parameter in function.positional[1:]:
            bindings = function.bindings(parameter.arg)
            is_hidden = any(tree.enclosing(b, ast.comprehension) for b in bindings[1:])
            if function.default(parameter) or is_hidden or not all(map(_is_set, bindings)):
                continue
            if all(self._is_beside_weights(b, site) for b in variables.latest(bindings, site)):
                return parameter.arg
        return None

    def _is_beside_weights(self, binding: ast.AST, site: ast.expr) -> bool:
        if isinstance(binding, ast.arg):
            return self._meets_layer(binding, 3) or self._meets_site(binding, site)
        value = tree.value_of(binding)
        while isinstance(value, ast.Call) and not self._is_layer_call(value, 0):
            if tree.last_name(value) not in _KEEPS_DEVICE or not isinstance(
                value.func, ast.Attribute
            ):
                return False
            is_function = self._facts.names.dotted(value.func).startswith("torch.")
            value = (value.args[0] if value.args else None) if is_function else value.func.value
        return isinstance(value, ast.Call)

    def _certain_uses(self, parameter: ast.arg) -> list[ast.expr]:
        """The argument as it arrived, at most reshaped, in code that every call runs."""
        returns = scope_of(parameter).index.returns
        found = []
        for use in variables.uses(parameter):
            is_skipped = any(tree.end(statement) < tree.start(use) for statement in returns)
            is_always = scope_of(use) is scope_of(parameter) and not tree.branches(use)
            if is_always and not is_skipped and variables.definitions(use) == [parameter]:
                node: ast.expr = use
                while (call := tree.method_call_on(node)) and tree.last_name(call) in _KEEPS_DEVICE:
                    node = call
                found.append(node)
        return found

    def _meets_layer(self, parameter: ast.arg, depth: int) -> bool:
        return any(
            (call := tree.call_taking(node))
            and call.args[:1] == [node]
            and self._is_layer_call(call, depth)
            for node in self._certain_uses(parameter)
        )

    def _meets_site(self, parameter: ast.arg, site: ast.expr) -> bool:
        """`x + torch.zeros(x.shape, device=site)`: a batch that is added to a tensor made there."""
        is_batch = self._facts.devices.is_input_tensor(parameter)
        for node in self._certain_uses(parameter) if is_batch else []:
            outer = tree.parent(node)
            if isinstance(outer, ast.BinOp):
                other = variables.sole_value(outer.right if outer.left is node else outer.left)
                if isinstance(other, ast.Call) and (device := tree.keyword(other, "device")):
                    is_made = torchlib.makes_tensor(self._facts.names.dotted(other.func))
                    if is_made and tree.same(variables.sole_value(device), site):
                        return True
        return False

    def _is_layer_call(self, call: ast.Call, depth: int) -> bool:
        """Whether a call runs a child that takes its first argument straight to a weight."""
        name, cls = own_name(call.func), scope_of(call).owner
        if not (name and cls):
            return False
        stores = self._facts.attribute(cls, name).stores
        if not stores or any(_PLACED.search(code(tree.statement_of(store))) for store in stores):
            return False
        values = self._facts.values.of_all(stores)
        return all(self._needs_tensor_beside(value, depth) for value in values)

    def _needs_tensor_beside(self, layer: Value, depth: int) -> bool:
        if layer.kind is not Kind.MODULE or layer.depth or not isinstance(layer.node, ast.Call):
            return False
        if depth and layer.dotted == "torch.nn.Sequential" and layer.node.args:
            first = self._facts.values.of(layer.node.args[0])
            return bool(first) and all(self._needs_tensor_beside(v, depth - 1) for v in first)
        if depth and isinstance(layer.ref, Class):
            forward = self._facts.classes.method(layer.ref, "forward")
            if forward and not forward.decorators and len(forward.positional) > 1:
                return self._meets_layer(forward.positional[1], depth - 1)
        return torchlib.always_has_weight(layer.dotted)

    def first_parameter(self, module: ast.expr) -> str | None:
        """The attribute path from a module to its first parameter, where that is certain."""
        cls, name = scope_of(module).owner, own_name(module)
        if cls and name and not self._may_be_reparametrised(cls):
            stores = self._facts.attribute(cls, name).stores
            is_layer = stores and all(map(self._is_plain_layer, stores))
            return "weight" if is_layer and not self._is_replaced(cls, name) else None
        is_own = cls and isinstance(module, ast.Name) and is_self(module)
        return self.first_parameter_of(cls) if cls and is_own else None

    def _is_replaced(self, cls: Class, name: str) -> bool:
        calls = map(tree.last_name, self._facts.attribute(cls, name, quick=True).by_string)
        is_set_outside = self._facts.usage.is_set_outside(cls, name)
        return is_set_outside or not {"setattr", "delattr"}.isdisjoint(calls)

    def _may_be_reparametrised(self, cls: Class) -> bool:
        users = self._facts.corpus.importers(cls.file, [cls.name])
        return any(cls.name in f.text and _REPARAMETRISED.search(f.text) for f in users)

    def first_parameter_of(self, cls: Class) -> str | None:
        if cls not in self._first:
            path = self._find_first_parameter(cls)
            is_replaced = path and self._is_replaced(cls, path.partition(".")[0])
            self._first[cls] = None if is_replaced else path
        return self._first[cls]

    def _find_first_parameter(self, cls: Class) -> str | None:
        init = cls.method("__init__")
        if not init or not self._is_self_contained(cls, init) or self._may_be_reparametrised(cls):
            return None
        values = self._facts.values
        stores = [
            n
            for name in init.index.attributes
            for n in cls.own_attributes(name)
            if is_assignment(n)
        ]
        stores.sort(key=tree.start)
        own = [store for store in stores if has(values.of(store), Kind.PARAMETER)]
        for store in own or stores:
            if scope_of(store) is not init or self._cannot_hold_weights(store):
                continue
            is_certain = (
                not tree.branches(store) and len(self._facts.attribute(cls, store.attr).stores) == 1
            )
            if is_certain and own and only(values.of(store), Kind.PARAMETER):
                return store.attr
            return f"{store.attr}.weight" if is_certain and self._is_plain_layer(store) else None
        return None

    def _is_self_contained(self, cls: Class, init: Function) -> bool:
        """Whether this constructor alone decides the order of the parameters."""
        classes = self._facts.classes
        heirs = classes.descendants(cls)
        helpers = [
            call for call in init.index.calls if own_name(call.func) not in (None, "__init__")
        ]
        return (
            classes.bases(cls) == ["torch.nn.Module"]
            and not any(heir.method("__init__") or len(heir.bases) > 1 for heir in heirs)
            and not [
                registration for registration in cls.registrations if not registration.is_buffer
            ]
            and cls.text.count("Parameter(") == init.text.count("Parameter(")
            and not any(
                re.search(r"self\.\w+\s*=[^=]", method.text)
                for call in helpers
                if (method := cls.method(tree.last_name(call)))
            )
        )

    def _cannot_hold_weights(self, store: ast.Attribute) -> bool:
        cls = scope_of(store).owner
        assert cls
        is_called = any(
            tree.call_of(n) or tree.attribute_on(n) for n in cls.own_attributes(store.attr)
        )
        return all(
            value.kind in (Kind.CONSTANT, Kind.FUNCTION, Kind.TENSOR, Kind.BUFFER)
            or torchlib.is_weightless(value.dotted)
            or (value.kind is Kind.UNKNOWN and not is_called and self._is_number(value.node))
            for value in self._facts.values.of(store)
        )

    def _is_number(self, node: ast.AST) -> bool:
        """A constructor argument with a literal default, or one that sizes a layer."""
        function = function_of(node)
        if isinstance(node, ast.BinOp):
            return True
        if not (function and isinstance(node, ast.arg)):
            return False
        default = function.default(node)
        calls = filter(None, map(tree.call_taking, variables.uses(node)))
        return (isinstance(default, ast.Constant) and not tree.is_none(default)) or any(
            torchlib.always_has_weight(self._facts.names.dotted(call.func)) for call in calls
        )

    def _is_plain_layer(self, store: ast.Attribute) -> bool:
        value = tree.value_of(store)
        return isinstance(value, ast.Call) and torchlib.always_has_weight(
            self._facts.names.dotted(value.func)
        )

    def has_parameters(self, cls: Class, depth: int = 3) -> bool:
        """Whether every instance has a parameter."""
        for member in self._facts.classes.lineage(cls):
            init = member.method("__init__")
            for nodes in init.index.attributes.values() if init else []:
                for store in nodes:
                    if own_name(store) and is_assignment(store) and not tree.branches(store):
                        values = self._facts.values.of(store)
                        if values and all(self._has_parameter(value, depth) for value in values):
                            return True
        return False

    def _has_parameter(self, value: Value, depth: int) -> bool:
        if value.kind is not Kind.MODULE or not depth:
            return value.kind is Kind.PARAMETER
        if isinstance(value.ref, Class):
            return self.has_parameters(value.ref, depth - 1)
        if value.dotted == "torch.nn.Sequential" and isinstance(value.node, ast.Call):
            layers = map(self._facts.values.of, value.node.args)
            return any(vs and all(self._has_parameter(v, depth - 1) for v in vs) for vs in layers)
        return bool(
            torchlib.always_has_weight(value.dotted) or _HAS_PARAMETERS.fullmatch(value.dotted)
        )


def _is_set(binding: ast.AST) -> bool:
    return not isinstance(getattr(binding, "ctx", None), ast.Del)
