"""Turns a plain container into a `ModuleList` or its like."""

from __future__ import annotations

import ast
import re

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.contents import addition
from dpfix.analysis.facts import Facts
from dpfix.analysis.ownership import Holding
from dpfix.analysis.scopes import code, default_of, file_of, own_name, scope_of
from dpfix.analysis.value import Kind, Value, has, only
from dpfix.findings import Edit
from dpfix.rewriting import edits
from dpfix.rewriting.assignments import own_value
from dpfix.rewriting.container_keys import check_keys
from dpfix.rewriting.container_uses import Uses
from dpfix.rewriting.disturbance import CHANGES_IN_PLACE, check_can_register
from dpfix.rewriting.edits import Decline, brief, where
from dpfix.rewriting.support import Support

_EMPTY = re.compile(r"\[\]|\{\}|\(\)|(list|dict)\(\)")


class Registering:
    """Plans the conversion of one attribute, and raises `Decline` where a use would break."""

    def __init__(self, facts: Facts, attribute: Attribute, holdings: list[Holding]) -> None:
        self._facts, self._attribute = facts, attribute
        self.support = Support(facts, holdings[0].store)
        self.edits: list[Edit] = []
        self.converted: set[ast.expr] = set()
        self._uses = Uses(facts, attribute, self)
        leaves = [leaf for holding in holdings for leaf in holding.loose + holding.registered]
        self.of_parameters = only(leaves, Kind.PARAMETER)
        if has(leaves, Kind.PARAMETER) and not self.of_parameters:
            raise Decline("it mixes parameters with modules")
        if other := next((leaf for holding in holdings for leaf in holding.others), None):
            raise Decline(f"`{brief(other.via or other.node)}` may be no module")
        self._containers = [value for holding in holdings for value in holding.containers]
        if self.of_parameters and has(self._containers, Kind.DICT) and "jit" in facts.file.text:
            raise Decline("TorchScript cannot compile a `ParameterDict`")
        self._plan()

    def _plan(self) -> None:
        facts, attribute = self._facts, self._attribute
        if attribute.class_bindings or attribute.name in torchlib.MODULE_METHODS:
            raise Decline(f"the class attribute `{attribute.name}` would hide the new container")
        for store in attribute.stores:
            self._convert_store(store)
        for read in attribute.reads:
            self._uses.adapt(read, self._containers)
        for call in attribute.by_string:
            if tree.last_name(call) == "getattr":
                self._uses.adapt(call, self._containers)
            elif tree.last_name(call) == "setattr":
                raise Decline(f"line {call.lineno} assigns it through `setattr`")
        for node in facts.usage.outside(attribute.cls, attribute.name):
            if tree.is_load(node) or tree.is_augmented(node):
                self._uses.adapt(node, self._containers)
            elif tree.is_store(node) and not only(facts.values.of(node), Kind.MODULE):
                raise Decline(f"{where(node)} assigns it a value that may be no module")

    def add(self, node: ast.AST, edit: Edit) -> None:
        if file_of(node) is not self._facts.file:
            raise Decline(f"{where(node)} would have to change too")
        self.edits.append(edit)

    def _convert_store(self, store: ast.Attribute) -> None:
        values, value = self._facts.values.of(store), own_value(store)
        if all(v.kind is Kind.MODULE or v.is_none for v in values):
            return
        if value is None:
            raise Decline(f"{where(store)} assigns it together with something else")
        if self._facts.reach.runs(store):
            raise Decline(f"{where(store)} assigns it while the model runs")
        check_can_register(self._facts, store)
        self._convert(value)
        outer = tree.parent(store)
        if isinstance(outer, ast.AnnAssign) and outer.value:
            name = self._container_name(values)
            self.add(store, edits.replace(outer.annotation, name))

    def _container_name(self, values: list[Value]) -> str:
        values = [value for value in values if value.is_container] or self._containers
        kind = "Dict" if has(values, Kind.DICT) else "List"
        is_nested = any(i.is_container for v in values for i in self._facts.contents.items(v))
        of = "Parameter" if self.of_parameters and not is_nested else "Module"
        return self.support.torch_name(f"torch.nn.{of}{kind}")

    def _convert(self, node: ast.expr) -> None:
        """Make an expression that gives a plain container give a registered one."""
        values = [v for v in self._facts.values.of(node) if v.kind is not Kind.MODULE]
        if node in self.converted:
            return
        self.converted.add(node)
        if all(value.is_none for value in values):
            return
        if len(options := tree.alternatives(node)) > 1:
            for option in options:
                self._convert(option)
            return
        if isinstance(node, ast.NamedExpr):
            raise Decline(f"it shares its list with `{node.target.id}`")
        contents = self._facts.contents
        if has(values, Kind.SET) or (has(values, Kind.DICT) and not only(values, Kind.DICT)):
            raise Decline(f"no registered container can stand for `{brief(node)}`")
        if not all(value.is_container for value in values) and not self._is_always_given(values):
            raise Decline(f"`{brief(node)}` may be no list or dict")
        for value in values:
            self._check_items(value)
        is_nested = any(item.is_container for value in values for item in contents.items(value))
        if own_name(node) == self._attribute.name:
            return
        if isinstance(node, ast.Name) and (is_nested or self._is_changed_later(node)):
            self._convert_variable(node, values)
            return
        if is_nested:
            self.convert_elements(node)
        if own_name(node) and self._is_changed_later(node):
            raise Decline(f"it shares its list with `{code(node)}`, which changes later")
        self._wrap(node, values)

    def _is_always_given(self, values: list[Value]) -> bool:
        given = [v for value in values for v in self._facts.usage.from_callers(value)]
        is_optional = default_of(values[0].node) is not None
        return not is_optional and only(given, Kind.LIST, Kind.TUPLE, Kind.MODULE)

    def _check_items(self, whole: Value) -> None:
        if isinstance(whole.node, ast.arg):
            if tree.is_none(default_of(whole.node)):
                raise Decline(f"`{whole.node.arg}` may be `None`")
        elif whole.is_container:
            for leaf in self._facts.contents.leaves(whole):
                self._check_leaf(leaf)
        if whole.kind is Kind.DICT:
            check_keys(self._facts, whole)

    def _check_leaf(self, leaf: Value) -> None:
        facts, is_argument = self._facts, isinstance(leaf.node, ast.arg)
        if leaf.kind not in (Kind.MODULE, Kind.PARAMETER, Kind.UNKNOWN) and not leaf.is_none:
            raise Decline(f"`{brief(leaf.node)}` is no module")
        if is_argument and not leaf.via and not facts.reach.is_constructor(scope_of(leaf.node)):
            raise Decline(f"`{scope_of(leaf.node).name}` adds whatever its callers pass")
        if not (is_argument or leaf.is_none or facts.ownership.is_proven_layer(leaf)):
            raise Decline(f"`{brief(leaf.via or leaf.node)}` may be no module")

    def _is_changed_later(self, node: ast.expr) -> bool:
        values = self._facts.values.of(node)
        here = self._facts.contents.aliases(node)
        for alias in (a for value in values for a in self._facts.contents.aliases(value.node)):
            is_later = (
                scope_of(alias) is not scope_of(node)
                or tree.start(alias) > tree.start(node)
                or (tree.share_a_loop(alias, node) and not tree.share_a_loop(values[0].node, node))
            )
            method = tree.last_name(tree.method_call_on(alias) or node)
            is_change = addition(alias) or method in CHANGES_IN_PLACE
            if is_later and is_change and alias not in here:
                return True
        return False

    def _convert_variable(self, node: ast.Name, values: list[Value]) -> None:
        for binding in variables.definitions(node):
            value = tree.value_of(binding)
            if tree.is_augmented(binding):
                continue
            if value is None or not scope_of(binding).outer:
                raise Decline(f"it shares its list with `{node.id}`, which is made elsewhere")
            self._convert(value)
            for use in variables.uses(binding):
                self._uses.adapt(use, values)

    def convert_elements(self, node: ast.expr) -> None:
        if isinstance(node, ast.List | ast.Tuple):
            elements = node.elts
        elif isinstance(node, ast.Dict):
            elements = node.values
        elif isinstance(node, ast.ListComp | ast.GeneratorExp):
            elements = [node.elt]
        elif isinstance(node, ast.DictComp):
            elements = [node.value]
        else:
            raise Decline(f"`{brief(node)}` builds nested lists out of sight")
        for element in elements:
            if isinstance(element, ast.Starred):
                raise Decline(f"`{brief(node)}` builds nested lists out of sight")
            self.convert_item(element)

    def convert_item(self, node: ast.expr) -> None:
        if any(value.is_container for value in self._facts.values.of(node)):
            self._convert(node)

    def _wrap(self, node: ast.expr, values: list[Value]) -> None:
        name = self._container_name(values)
        is_special = tree.last_name(node) in ("iter", "defaultdict", "deque")
        if is_special or isinstance(node, ast.GeneratorExp):
            raise Decline(f"no registered container can stand for `{brief(node)}`")
        if _EMPTY.fullmatch(code(node)):
            self.add(node, edits.replace(node, f"{name}()"))
        elif name.endswith("ParameterDict"):  # It would sort the keys of a dict.
            self.add(node, edits.replace(node, f"{name}(_0_.items())", node))
        else:
            self.add(node, edits.wrap(node, name))
