"""Infers what an expression may hold, through variables, attributes, calls and annotations."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import TYPE_CHECKING

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.attributes import is_assignment, survivors
from dpfix.analysis.names import Referent, local_definitions
from dpfix.analysis.scopes import (
    Class,
    Function,
    Scope,
    default_of,
    file_of,
    function_of,
    is_self,
    scope_for,
    scope_of,
    self_class,
)
from dpfix.analysis.spelling import may_spell
from dpfix.analysis.tensors import is_no_conversion
from dpfix.analysis.torchlib import words
from dpfix.analysis.value import TENSORS, Kind, Value, has, only, unique

if TYPE_CHECKING:
    from dpfix.analysis.facts import Facts

_MAX_DEPTH = 60
_DISPLAYS = {
    ast.List: Kind.LIST,
    ast.ListComp: Kind.LIST,
    ast.GeneratorExp: Kind.LIST,
    ast.Tuple: Kind.TUPLE,
    ast.Set: Kind.SET,
    ast.SetComp: Kind.SET,
    ast.Dict: Kind.DICT,
    ast.DictComp: Kind.DICT,
}
_BUILDERS = {
    **dict.fromkeys(words("list sorted reversed zip enumerate iter deque chain range"), Kind.LIST),
    **dict.fromkeys(words("map filter List Sequence Iterable Collection"), Kind.LIST),
    **dict.fromkeys(words("tuple Tuple"), Kind.TUPLE),
    **dict.fromkeys(words("set Set frozenset"), Kind.SET),
    **dict.fromkeys(words("dict Dict OrderedDict defaultdict Mapping"), Kind.DICT),
}
_SETTINGS = ("Config", "Args", "Arguments", "Options", "Settings", "Namespace")
_SCALARS = words("int float bool str len round isinstance hasattr")
_WRAPS_A_LAYER = words("weight_norm spectral_norm")
_PASSES_ON = words("deepcopy copy next partial getattr") | _WRAPS_A_LAYER


class Values:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._known: dict[ast.AST, list[Value]] = {}
        self._depth = 0

    def of(self, node: ast.AST) -> list[Value]:
        """The values of an expression, or of the variable that a binding sets."""
        if node not in self._known:
            if self._depth > _MAX_DEPTH:
                return [Value(Kind.UNKNOWN, node)]
            if (file := file_of(node)) is not self._facts.file:
                return self._facts.about(file, ("of", node), lambda facts: facts.values.of(node))
            self._known[node] = []  # A cycle adds nothing.
            self._depth += 1
            self._known[node] = unique(self._infer(node))
            self._depth -= 1
        return self._known[node]

    def of_all(self, nodes: Iterable[ast.AST]) -> list[Value]:
        return [value for node in nodes for value in self.of(node)]

    def _infer(self, node: ast.AST) -> list[Value]:
        if isinstance(node, ast.arg):
            return self._parameter(node)
        if tree.is_store(node):
            return self._stored(node)
        if kind := _DISPLAYS.get(type(node)):
            return [Value(kind, node)]
        match node:
            case ast.Constant() | ast.JoinedStr():
                return [Value(Kind.CONSTANT, node)]
            case ast.Name():
                if bindings := local_definitions(node):
                    return self.of_all(bindings)
                return self._referent(self._facts.names.resolve(node), node)
            case ast.Attribute():
                return self._attribute(node)
            case ast.Call():
                return self._call(node)
            case ast.Subscript():
                return self._subscript(node)
            case ast.IfExp() | ast.BoolOp():
                return self.of_all(tree.alternatives(node))
            case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right]):
                return self._combined(node, self.of(left) + self.of(right))
            case ast.UnaryOp():
                return self._combined(node, self.of(node.operand))
            case ast.NamedExpr():
                return self.of(node.value)
            case ast.Lambda():
                return [Value(Kind.FUNCTION, node)]
            case ast.FunctionDef() | ast.ClassDef():
                return self._referent(scope_for(node), node)
            case ast.alias():
                return self._referent(self._facts.names.bound(node), node)
        return [Value(Kind.UNKNOWN, node)]

    def _referent(self, found: Referent, node: ast.AST) -> list[Value]:
        if isinstance(found, ast.expr):
            return self.of(found)
        if isinstance(found, Class) or (isinstance(found, str) and torchlib.is_module_class(found)):
            return [Value(Kind.CLASS, node, found)]
        if isinstance(found, Function):
            return [Value(Kind.FUNCTION, node, found)]
        is_torch = isinstance(found, str) and found.startswith("torch.")
        return [Value(Kind.FUNCTION if is_torch else Kind.UNKNOWN, node, found)]

    def _stored(self, target: ast.AST) -> list[Value]:
        outer = tree.parent(target)
        if value := tree.value_of(target):
            found = self.of(value)
            if isinstance(outer, ast.AnnAssign) and only(found, Kind.UNKNOWN):
                return self.annotated(outer.annotation, value) or found
            return found
        if isinstance(outer, ast.AugAssign):
            operand = self.of(outer.value)
            return [] if any(v.is_container for v in operand) else self._combined(outer, operand)
        contents = self._facts.contents
        if isinstance(outer, ast.For | ast.comprehension):
            return [item for whole in self.of(outer.iter) for item in contents.iterated(whole)]
        if isinstance(outer, ast.Tuple | ast.List):
            position = [element is target for element in outer.elts].index(True)
            return [part for whole in self.of(outer) for part in contents.part(whole, position)]
        return [Value(Kind.UNKNOWN, target)]

    def _parameter(self, node: ast.arg) -> list[Value]:
        function = function_of(node)
        if function and function.receiver is node and function.owner:
            return [self._instance(function.owner, node)._replace(is_member=True)]
        if tree.field_of(node) in ("vararg", "kwarg"):
            return [Value(Kind.TUPLE if tree.field_of(node) == "vararg" else Kind.DICT, node)]
        declared = self.annotated(node.annotation, node) if node.annotation else []
        default = default_of(node)
        defaults = [v for v in self.of(default) if v.kind is Kind.CLASS] if default else []
        return defaults or declared or [Value(Kind.UNKNOWN, node)]

    def annotated(self, annotation: ast.expr, node: ast.AST, depth: int = 0) -> list[Value]:
        """The values that an annotation allows, `depth` containers in; empty if it is vague."""
        options = _union_members(annotation)
        found = [self._annotated(option, node, depth, depth) for option in options]
        return [value for values in found for value in values] if all(found) else []

    def _annotated(self, hint: ast.expr, node: ast.AST, inward: int, depth: int) -> list[Value]:
        generic = hint.value if isinstance(hint, ast.Subscript) else hint
        name = tree.last_name(generic)
        if inward:
            if name not in _BUILDERS or not isinstance(hint, ast.Subscript):
                return []
            inner = hint.slice.elts if isinstance(hint.slice, ast.Tuple) else [hint.slice]
            item = inner[-1] if _BUILDERS[name] is Kind.DICT else inner[0]
            options = _union_members(item)
            return [v for o in options for v in self._annotated(o, node, inward - 1, depth)]
        if name in _BUILDERS:
            return [Value(_BUILDERS[name], node, depth=depth)]
        if name.endswith(_SETTINGS):
            return [Value(Kind.OBJECT, node, depth=depth)]  # Its class is not worth parsing.
        found = self._facts.names.resolve(generic)
        if name in _SCALARS or found in ("torch.device", "torch.dtype"):
            return [Value(Kind.CONSTANT, node, depth=depth)]
        made = self._made_by(found, node) if isinstance(found, Class | str) else None
        return [made._replace(depth=depth)] if made else []

    def _instance(self, cls: Class, node: ast.AST) -> Value:
        return Value(Kind.MODULE if self._facts.classes.is_module(cls) else Kind.OBJECT, node, cls)

    def _made_by(self, maker: Class | str, node: ast.AST) -> Value | None:
        if isinstance(maker, Class):
            return self._instance(maker, node)
        if torchlib.is_module_class(maker):
            return Value(Kind.MODULE, node, maker)
        if maker in ("torch.nn.Parameter", "torch.nn.Buffer"):
            return Value(Kind.BUFFER if maker.endswith("Buffer") else Kind.PARAMETER, node)
        if torchlib.makes_tensor(maker) or maker == "torch.autograd.Variable":
            return Value(Kind.TENSOR, node)
        is_plain = maker == "torch.device" or maker.startswith("math.")
        return Value(Kind.CONSTANT, node, maker) if is_plain else None

    def _combined(self, node: ast.AST, operands: list[Value]) -> list[Value]:
        if has(operands, *TENSORS):
            return [Value(Kind.TENSOR, node)]
        sequences = [v.kind for v in operands if v.is_container or v.kind is Kind.MODULE]
        if sequences and isinstance(node, ast.BinOp):
            return [Value(sequences[0], node)]
        return [Value(Kind.CONSTANT if only(operands, Kind.CONSTANT) else Kind.UNKNOWN, node)]

    def _subscript(self, node: ast.Subscript) -> list[Value]:
        found = []
        for whole in self.of(node.value):
            index = node.slice.value if isinstance(node.slice, ast.Constant) else None
            if whole.kind in TENSORS:
                found.append(Value(Kind.TENSOR, node))
            elif isinstance(node.slice, ast.Slice):
                found.append(
                    whole.as_part(Value(whole.kind, node, whole.ref, is_member=whole.is_member))
                )
            elif isinstance(index, int) and whole.kind is Kind.TUPLE:
                found += self._facts.contents.part(whole, index)
            else:
                found += self._facts.contents.items(whole)
        return found

    def _attribute(self, node: ast.Attribute) -> list[Value]:
        if cls := self_class(node.value):
            return self._member(Value(Kind.MODULE, node.value, cls, is_member=True), node)
        owners = self.of(node.value)
        is_static = only(owners, Kind.UNKNOWN, Kind.CLASS, Kind.FUNCTION)
        if is_static and (named := self._facts.names.resolve(node)):
            return self._referent(named, node)
        return [value for owner in owners for value in self._member(owner, node)]

    def _member(self, owner: Value, node: ast.Attribute) -> list[Value]:
        name = node.attr
        if owner.is_none:
            return []
        if owner.kind in TENSORS:
            return [Value(Kind.TENSOR if name in torchlib.TENSOR_VIEWS else Kind.CONSTANT, node)]
        found: list[Value] = []
        if isinstance(owner.ref, Class) and owner.kind in (Kind.MODULE, Kind.OBJECT):
            found = self._class_member(owner.ref, node)
        if not found and (owner.kind is Kind.MODULE or owner.is_member):
            if name in ("forward", "__call__"):
                return [Value(Kind.METHOD, node)]
            if name in ("weight", "bias") and owner.dotted:
                found = [Value(Kind.PARAMETER, node)]
        is_member = owner.is_member and owner.kind is not Kind.OBJECT
        return [
            owner.as_part(value._replace(is_member=is_member and not value.is_container))
            for value in found or [Value(Kind.UNKNOWN, node)]
        ]

    def _class_member(self, cls: Class, node: ast.Attribute) -> list[Value]:
        name, classes = node.attr, self._facts.classes
        is_super = isinstance(node.value, ast.Call) and is_self(node.value)
        if method := classes.method(cls, name, inherited=is_super):
            if method.is_property:
                return self._returned(method, node)
            return [Value(Kind.METHOD if method.receiver else Kind.FUNCTION, node, method)]
        found = self._assigned_in(classes.lineage(cls), node)
        for member in classes.lineage(cls) if not found else []:
            bindings = member.bindings(name) if member.has(f"{name} =") else []
            if shared := [
                v
                for b in bindings
                for v in self.of(b)
                if v.kind in (Kind.CONSTANT, Kind.TENSOR) and not v.is_none
            ]:
                return shared
        if not found and is_self(node.value) and not classes.is_widely_inherited(cls):
            return self._assigned_in(classes.descendants(cls, f".{name}"), node)
        return found

    def _assigned_in(self, classes: Iterable[Class], node: ast.Attribute) -> list[Value]:
        name, found = node.attr, []
        for member in classes:
            stores = [store for store in member.own_targets(name) if is_assignment(store)]
            here = [store for store in stores if scope_of(store) is scope_of(node)]
            current = variables.latest(here, node) if is_self(node.value) else []
            if current and variables.is_always_set(here, node):
                return self.of_all(current)
            found += self.of_all(current + survivors(stores))
            for registration in member.registrations if member.spells(name) else []:
                if tree.string_of(registration.name) == name:
                    buffer = [Value(Kind.BUFFER, registration.call)]
                    found += buffer if registration.is_buffer else self.of(registration.value)
        return found

    def _call(self, node: ast.Call) -> list[Value]:
        func, name = node.func, tree.last_name(node)
        first = self.of(node.args[0]) if node.args and name in _PASSES_ON else []
        if isinstance(func, ast.Attribute) and (found := self._method_call(node, func)):
            return found
        callees = self.of(func)
        if not any(isinstance(callee.ref, Scope) for callee in callees):
            is_named = isinstance(func, ast.Name) or any(callee.dotted for callee in callees)
            is_torch = any(torchlib.makes_tensor(callee.dotted) for callee in callees)
            if name in _BUILDERS and is_named and not is_torch:
                return [Value(_BUILDERS[name], node)]
            if name in _SCALARS and isinstance(func, ast.Name):
                return [Value(Kind.CONSTANT, node)]
            if name in ("deepcopy", "copy") and first:
                return [Value(v.kind, node, v.ref) for v in first]
            if name in _WRAPS_A_LAYER and first:
                return [v._replace(kind=Kind.MODULE, ref=None) for v in first]
            if name == "next" and first:
                return [item for whole in first for item in self._facts.contents.iterated(whole)]
            if name == "partial" and first:
                classes = [value for value in first if value.kind is Kind.CLASS]
                return classes or [Value(Kind.FUNCTION, node, "functools.partial")]
            if name == "getattr" and first:
                return self._getattr(node, first)
        return [value for callee in callees for value in self.result(callee, node)]

    def _getattr(self, node: ast.Call, owners: list[Value]) -> list[Value]:
        if any(owner.dotted == "torch.nn" for owner in owners):
            return [Value(Kind.CLASS, node, "torch.nn.Module")]
        if len(node.args) > 1 and (cls := self_class(node.args[0])):
            if methods := self._methods_spelled(cls, self.spellings(node.args[1])):
                defaults = self.of_all(node.args[2:])
                return [Value(Kind.METHOD, node, method) for method in methods] + defaults
        return [Value(Kind.UNKNOWN, node, is_member=any(owner.is_member for owner in owners))]

    def _methods_spelled(self, cls: Class, spellings: list[ast.AST]) -> list[Function]:
        """The methods that a computed name may give, unless it may as well give a child."""
        lineage = self._facts.classes.lineage(cls)
        methods = [
            method
            for member in lineage
            for name in member.method_names
            if any(may_spell(spelling, name, cls) for spelling in spellings)
            and (method := member.method(name))
            and method.receiver
            and not method.is_property
        ]
        is_ambiguous = methods and (
            any(tree.string_of(each.name) is None for each in cls.registrations)
            or any(may_spell(s, name, cls) for name in cls.attribute_names for s in spellings)
        )
        return [] if is_ambiguous else methods

    def callee(self, call: ast.Call) -> Function | None:
        for value in self.of(call.func):
            if isinstance(value.ref, Function) and value.kind in (Kind.FUNCTION, Kind.METHOD):
                return value.ref
        return None

    def spellings(self, node: ast.expr) -> list[ast.AST]:
        """The expressions that a string may come from, a parameter's default included."""
        origins = [value.node for value in self.of(node)]
        return [*origins, *filter(None, map(default_of, origins))]

    def _method_call(self, node: ast.Call, func: ast.Attribute) -> list[Value]:
        name, found = func.attr, []
        for owner in self.of(func.value):
            may_be_module = owner.kind is Kind.MODULE or (
                owner.kind is Kind.UNKNOWN and not owner.ref
            )
            if owner.kind in TENSORS:
                is_tensor = name not in torchlib.NOT_TENSOR_RESULTS
                if owner.kind is Kind.PARAMETER and (
                    name.endswith("_") or is_no_conversion(owner, name)
                ):
                    found.append(owner)
                else:
                    found.append(Value(Kind.TENSOR if is_tensor else Kind.CONSTANT, node))
            elif may_be_module and name in torchlib.RETURNS_THE_MODULE:
                found.append(owner._replace(kind=Kind.MODULE) if name == "eval" else owner)
            elif may_be_module and name in torchlib.YIELDS_MODULES | torchlib.YIELDS_PARAMETERS:
                found.append(Value(Kind.LIST, node))
            elif owner.kind is Kind.CONSTANT and not owner.is_none:
                found.append(Value(Kind.CONSTANT, node))
            elif name in ("items", "values", "keys"):
                found.append(Value(Kind.LIST, node))
            elif owner.is_container and name == "copy":
                found.append(Value(owner.kind, node))
            elif owner.is_container and name in ("get", "pop", "setdefault"):
                found += self._facts.contents.items(owner)
        return found

    def result(self, callee: Value, node: ast.Call) -> list[Value]:
        ref = callee.ref
        if callee.is_none:
            return []
        if isinstance(ref, Function) and callee.kind in (Kind.FUNCTION, Kind.METHOD):
            if "classmethod" in ref.decorators and ref.owner and "cls(" in ref.text:
                return [self._instance(ref.owner, node)]
            return self._returned(ref, node)
        if isinstance(callee.node, ast.Lambda):
            return [value._replace(via=node) for value in self.of(callee.node.body)]
        if callee.kind in (Kind.CLASS, Kind.FUNCTION, Kind.UNKNOWN) and isinstance(
            ref, Class | str
        ):
            return [self._made_by(ref, node) or Value(Kind.UNKNOWN, node)]
        return [Value(Kind.UNKNOWN, node)]

    def _returned(self, function: Function, call: ast.expr) -> list[Value]:
        passed = function.bind(call) if isinstance(call, ast.Call) else {}
        found = []
        for value in self.returned(function):
            if isinstance(value.node, ast.arg) and value.node in passed and not value.depth:
                found += self.of(passed[value.node])
            else:
                found.append(value._replace(via=call))
        if function.node.returns and (not found or only(found, Kind.UNKNOWN)):
            found = self.annotated(function.node.returns, call) or found
        return found or [Value(Kind.UNKNOWN, call)]

    def returned(self, function: Function) -> list[Value]:
        results = filter(None, (statement.value for statement in function.index.returns))
        return self.of_all(results)


def _union_members(annotation: ast.expr) -> list[ast.expr]:
    """The alternatives of an annotation, but for `None`."""
    parts: list[ast.expr] = []
    if isinstance(annotation, ast.BinOp):
        parts = [annotation.left, annotation.right]
    elif isinstance(annotation, ast.Subscript):
        if tree.last_name(annotation.value) not in ("Optional", "Union"):
            return [annotation]
        inner = annotation.slice
        parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
    elif not tree.is_none(annotation):
        return [annotation]
    return [member for part in parts for member in _union_members(part)]
