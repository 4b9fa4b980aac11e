"""Turns a plain container into a `ModuleList` or its like, adapting the code that uses it."""

from __future__ import annotations

import ast
import re

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.contents import addition
from dpfix.analysis.facts import Facts
from dpfix.analysis.ownership import Holding
from dpfix.analysis.scopes import Function, code, file_of, own_name, scope_of
from dpfix.analysis.torchlib import words
from dpfix.analysis.value import Kind, Value, has, only
from dpfix.findings import Edit
from dpfix.rewriting import edits
from dpfix.rewriting.disturbance import check_can_register
from dpfix.rewriting.edits import Decline, brief, where
from dpfix.rewriting.support import Support

_ACCEPTS_ANY_ITERABLE = words(
    "len enumerate zip reversed list tuple iter any all sum map filter sorted bool print chain "
    "dict set zip_longest islice cycle ModuleList ModuleDict ParameterList ParameterDict extend"
)
_CHANGES = words("pop remove reverse sort clear")
_DISPLAYS = ast.List | ast.Tuple | ast.Dict | ast.ListComp | ast.DictComp


class Registering:
    """Plans the conversion of one attribute, and raises `Decline` where a use would break."""

    def __init__(self, facts: Facts, attribute: Attribute, holdings: list[Holding]) -> None:
        self._facts, self._attribute = facts, attribute
        self.support = Support(facts, holdings[0].store)
        self.edits: list[Edit] = []
        self._done: set[tuple[str, ast.AST]] = set()
        leaves = [leaf for holding in holdings for leaf in holding.loose + holding.registered]
        self._of_parameters = only(leaves, Kind.PARAMETER)
        if has(leaves, Kind.PARAMETER) and not self._of_parameters:
            raise Decline("it mixes parameters with modules")
        if other := next((leaf for holding in holdings for leaf in holding.others), None):
            raise Decline(f"`{brief(other.via or other.node)}` may be no module")
        self._containers = [value for holding in holdings for value in holding.containers]
        if self._of_parameters and has(self._containers, Kind.DICT) and "jit" in facts.file.text:
            raise Decline("TorchScript cannot compile a `ParameterDict`")
        self._plan()

    def _plan(self) -> None:
        facts, attribute = self._facts, self._attribute
        if attribute.class_bindings or attribute.name in torchlib.MODULE_METHODS:
            raise Decline(f"the class attribute `{attribute.name}` would hide the new container")
        for store in attribute.stores:
            self._convert_store(store)
        for read in attribute.reads:
            self._check_uses(read, self._containers)
        for call in attribute.by_string:
            if tree.last_name(call) == "getattr":
                self._check_uses(call, self._containers)
            elif tree.last_name(call) == "setattr":
                raise Decline(f"line {call.lineno} assigns it through `setattr`")
        for node in facts.usage.outside(attribute.cls, attribute.name):
            if tree.is_load(node) or tree.is_augmented(node):
                self._check_uses(node, self._containers)
            elif tree.is_store(node) and not only(facts.values.of(node), Kind.MODULE):
                raise Decline(f"{where(node)} assigns it a value that may be no module")

    def _edit(self, node: ast.AST, edit: Edit) -> None:
        if file_of(node) is not self._facts.file:
            raise Decline(f"{where(node)} would have to change too")
        self.edits.append(edit)

    def _is_new(self, step: str, node: ast.AST) -> bool:
        is_new = (step, node) not in self._done
        self._done.add((step, node))
        return is_new

    def _convert_store(self, store: ast.Attribute) -> None:
        values, value = self._facts.values.of(store), tree.value_of(store)
        if all(v.kind is Kind.MODULE or v.is_none for v in values):
            return
        if value is None or len(tree.targets_of(value)) > 1:
            raise Decline(f"{where(store)} assigns it together with something else")
        if self._facts.reach.runs(store):
            raise Decline(f"{where(store)} assigns it while the model runs")
        check_can_register(self._facts, store)
        self._convert(value)
        outer = tree.parent(store)
        if isinstance(outer, ast.AnnAssign) and outer.value:
            name = self._container_name(values)
            self._edit(store, edits.replace(outer.annotation, name))

    def _container_name(self, values: list[Value]) -> str:
        values = [value for value in values if value.is_container] or self._containers
        kind = "Dict" if has(values, Kind.DICT) else "List"
        is_nested = any(i.is_container for v in values for i in self._facts.contents.items(v))
        of = "Parameter" if self._of_parameters and not is_nested else "Module"
        return self.support.torch_name(f"torch.nn.{of}{kind}")

    def _convert(self, node: ast.expr) -> None:
        """Make an expression that gives a plain container give a registered one."""
        values = [v for v in self._facts.values.of(node) if v.kind is not Kind.MODULE]
        if not self._is_new("convert", node) or all(value.is_none for value in values):
            return
        if len(options := tree.alternatives(node)) > 1:
            for option in options:
                self._convert(option)
            return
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
            self._convert_elements(node)
        if own_name(node) and self._is_changed_later(node):
            raise Decline(f"it shares its list with `{code(node)}`, which changes later")
        self._wrap(node, values)

    def _is_always_given(self, values: list[Value]) -> bool:
        given = [v for value in values for v in self._facts.usage.from_callers(value)]
        function = scope_of(values[0].node)
        is_optional = (
            isinstance(function, Function)
            and isinstance(values[0].node, ast.arg)
            and function.default(values[0].node) is not None
        )
        return not is_optional and only(given, Kind.LIST, Kind.TUPLE, Kind.MODULE)

    def _check_items(self, whole: Value) -> None:
        facts = self._facts
        if isinstance(whole.node, ast.arg):
            function = scope_of(whole.node)
            if isinstance(function, Function) and tree.is_none(function.default(whole.node)):
                raise Decline(f"`{whole.node.arg}` may be `None`")
        elif whole.is_container:
            for leaf in facts.contents.leaves(whole):
                if (
                    leaf.kind not in (Kind.MODULE, Kind.PARAMETER, Kind.UNKNOWN)
                    and not leaf.is_none
                ):
                    raise Decline(f"`{brief(leaf.node)}` is no module")
                is_argument = isinstance(leaf.node, ast.arg)
                if (
                    is_argument
                    and not leaf.via
                    and not facts.reach.is_constructor(scope_of(leaf.node))
                ):
                    raise Decline(f"`{scope_of(leaf.node).name}` adds whatever its callers pass")
                if not (is_argument or leaf.is_none or facts.ownership.is_proven_layer(leaf)):
                    raise Decline(f"`{brief(leaf.via or leaf.node)}` may be no module")
        if whole.kind is Kind.DICT:
            for given in facts.usage.from_callers(whole):
                for key in _first_keys(given.node):
                    self._check_key(key)
                for alias in facts.contents.aliases(given.via or given.node):
                    self._check_added_key(alias)

    def _check_added_key(self, alias: ast.expr) -> None:
        outer = tree.parent(alias)
        if isinstance(outer, ast.Subscript) and tree.is_store(outer):
            self._check_key(outer.slice)
        elif added := addition(alias):
            for key in _first_keys(variables.sole_value(added[0])):
                self._check_key(key)

    def _check_key(self, key: ast.AST) -> None:
        spellings = [key.arg] if isinstance(key, ast.keyword) else self._spellings(key)
        for text in spellings or [None]:
            if text is None:
                raise Decline(f"the key `{brief(key)}` may not be a name that PyTorch accepts")
            if not text or "." in text or text in torchlib.MODULE_ATTRIBUTES or text[0] == "_":
                raise Decline(f"PyTorch does not accept the key {text!r}")

    def _spellings(self, key: ast.AST) -> list[str | None]:
        """The strings that a key may be, with 0 for any integer in them; None if unknown."""
        found: list[str | None] = []
        for given in self._facts.values.of(key):
            for value in self._given_or_default(given):
                node = value.node
                if tree.string_of(node) is not None:
                    found.append(tree.string_of(node))
                    continue
                is_text = isinstance(node, ast.JoinedStr) or tree.last_name(node) in (
                    "str",
                    "format",
                )
                text = "".join(tree.string_of(n) or "" for n in ast.walk(node))
                inserted = [n for n in tree.find_all(node, ast.Name) if n.id != "str"]
                is_whole = all(self._is_integer(name) for name in inserted) and not value.depth
                is_whole = is_whole and not tree.find_all(node, ast.Div)
                found.append(f"{text}0" if (is_text or text) and is_whole else None)
        return found

    def _given_or_default(self, value: Value) -> list[Value]:
        function, contents = scope_of(value.node), self._facts.contents
        given = self._facts.usage.from_callers(value)
        if not (isinstance(value.node, ast.arg) and isinstance(function, Function)):
            return given
        default = function.default(value.node)
        defaults = self._facts.values.of(default) if default else []
        for _ in range(value.depth):
            defaults = [item for whole in defaults for item in contents.iterated(whole)]
        is_left_out = defaults and not self._facts.usage.passed(value.node)
        return defaults if is_left_out else given + defaults

    def _is_integer(self, name: ast.Name) -> bool:
        return all(
            value.ref == "int" or type(getattr(value.node, "value", None)) is int
            for value in self._facts.values.of(name)
        )

    def _is_changed_later(self, node: ast.expr) -> bool:
        values = self._facts.values.of(node)
        here = self._facts.contents.aliases(node)
        for alias in (a for value in values for a in self._facts.contents.aliases(value.node)):
            is_later = (
                scope_of(alias) is not scope_of(node)
                or tree.start(alias) > tree.start(node)
                or (tree.share_a_loop(alias, node) and not tree.share_a_loop(values[0].node, node))
            )
            is_change = (
                addition(alias) or tree.last_name(tree.method_call_on(alias) or node) in _CHANGES
            )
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
                self._check_uses(use, values)

    def _convert_elements(self, node: ast.expr) -> None:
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
            self._convert_item(element)

    def _convert_item(self, node: ast.expr) -> None:
        if any(value.is_container for value in self._facts.values.of(node)):
            self._convert(node)

    def _wrap(self, node: ast.expr, values: list[Value]) -> None:
        name = self._container_name(values)
        if isinstance(node, ast.GeneratorExp) or tree.last_name(node) in (
            "iter",
            "defaultdict",
            "deque",
        ):
            raise Decline(f"no registered container can stand for `{brief(node)}`")
        if re.fullmatch(r"\[\]|\{\}|\(\)|(list|dict)\(\)", code(node)):
            self._edit(node, edits.replace(node, f"{name}()"))
        elif name.endswith("ParameterDict"):  # It would sort the keys of a dict.
            self._edit(node, edits.replace(node, f"{name}(_0_.items())", node))
        else:
            self._edit(node, edits.wrap(node, name))

    def _check_uses(self, node: ast.expr, values: list[Value]) -> None:
        """Check or adapt what is done with an expression that now gives a registered container."""
        contents = self._facts.contents
        inner = [item for value in values for item in contents.items(value) if item.is_container]
        for alias in contents.aliases(node):
            if self._is_new("use", alias):
                self._check_use(alias, values, bool(inner))
                for element in contents.elements(alias) if inner else []:
                    if not tree.call_of(element):
                        self._check_uses(element, inner)

    def _check_use(self, node: ast.expr, values: list[Value], is_nested: bool) -> None:
        outer, field = tree.parent(node), tree.field_of(node)
        if added := addition(node):
            self._check_addition(node, *added, is_nested)
        elif isinstance(outer, ast.Subscript):
            if isinstance(outer.slice, ast.Slice):
                self._check_slice(node, outer, values)
        elif isinstance(outer, ast.Attribute):
            self._check_method(node, outer, values)
        elif call := tree.call_taking(node):
            self._check_argument(node, call, values)
        elif isinstance(outer, ast.Compare):
            if isinstance(outer.ops[0], ast.Eq | ast.NotEq):
                self._read_as_plain(node, values)
        elif isinstance(outer, ast.BinOp) or (
            isinstance(outer, ast.AugAssign) and field == "value"
        ):
            self._read_as_plain(node, values)
        elif isinstance(outer, ast.Return):
            self._check_returned(node, values)
        elif targets := tree.targets_of(node):
            others = [t for t in targets if isinstance(t, ast.Attribute | ast.Subscript)]
            if any(own_name(t) != self._attribute.name for t in others):
                if ("convert", node) not in self._done:
                    raise Decline(f"{where(node)} stores it under another name")
        elif isinstance(outer, _DISPLAYS):
            if ("convert", node) not in self._done and not isinstance(outer, ast.Dict):
                raise Decline(f"{where(node)} puts it in another container")

    def _check_addition(
        self, node: ast.expr, added: ast.expr, is_batch: bool, is_nested: bool
    ) -> None:
        outer, call = tree.parent(node), tree.method_call_on(node)
        name = tree.last_name(call) if call else ""
        is_front = call and name == "insert" and code(call.args[0]) == "0"
        is_unsupported = name not in ("", "append", "extend", "update") and not is_front
        is_repeat = isinstance(outer, ast.AugAssign) and not isinstance(outer.op, ast.Add)
        if is_unsupported or is_repeat or (isinstance(outer, ast.Subscript) and is_batch):
            raise Decline(f"{where(node)} changes it in a way that only a plain container allows")
        if is_front and self._of_parameters:
            raise Decline("a `ParameterList` has no `insert`")
        if self._facts.reach.runs(node):
            raise Decline(f"{where(node)} changes it while the model runs")
        values = self._facts.values.of(added)
        leaves = [leaf for value in values for leaf in self._facts.contents.leaves(value)]
        if has(leaves, Kind.FUNCTION, Kind.METHOD, Kind.TENSOR, Kind.OBJECT):
            raise Decline(f"{where(node)} adds something that is no module")
        if is_nested and is_batch:
            self._convert_elements(added)
        elif is_nested:
            self._convert_item(added)

    def _check_slice(self, node: ast.expr, outer: ast.Subscript, values: list[Value]) -> None:
        if not tree.is_load(outer):
            raise Decline(f"{where(node)} changes a slice of it")
        is_iterated = tree.field_of(outer) == "iter" or (
            tree.last_name(tree.call_taking(outer) or outer) in _ACCEPTS_ANY_ITERABLE
        )
        # On a replica, a slice of a ParameterList cuts the gradients.
        if self._of_parameters or not is_iterated:
            self._read_as_plain(node, values)

    def _check_method(self, node: ast.expr, outer: ast.Attribute, values: list[Value]) -> None:
        call = tree.call_of(outer)
        if outer.attr in ("index", "count", "copy", "get"):
            self._read_as_plain(node, values)
        elif (
            outer.attr == "pop" and call and not has(values, Kind.DICT) and not self._of_parameters
        ):
            if not call.args:
                self._edit(node, edits.replace(call, "_0_(-1)", outer))
        elif outer.attr in ("items", "values") and call and self._of_parameters:
            if tree.field_of(call) != "iter":  # These are generators, good for one pass.
                self._edit(node, edits.wrap(call, "list"))
        elif outer.attr not in ("items", "keys", "values"):
            raise Decline(f"{where(node)} calls `{outer.attr}`, which would no longer work")

    def _check_argument(self, node: ast.expr, call: ast.Call, values: list[Value]) -> None:
        name = tree.last_name(call)
        if name == "reversed" and has(values, Kind.DICT):
            raise Decline(f"{where(node)} reverses it, which only a plain dict allows")
        if name in _ACCEPTS_ANY_ITERABLE or ("convert", node) in self._done:
            return
        callees = [value.ref for value in self._facts.values.of(call.func)]
        functions = [callee for callee in callees if isinstance(callee, Function)]
        if functions and len(functions) == len(callees):
            for function in functions:
                parameters = [p for p, given in function.bind(call).items() if given is node]
                if not parameters:
                    raise Decline(f"{where(node)} hands it to `{name}`, which may need a list")
                for use in variables.uses(parameters[0]):
                    self._check_uses(use, values)
        elif name == "isinstance" or torchlib.makes_tensor(self._facts.names.dotted(call.func)):
            self._read_as_plain(node, values)
        else:
            raise Decline(f"{where(node)} hands it to `{name}`, which may need a plain container")

    def _check_returned(self, node: ast.expr, values: list[Value]) -> None:
        function = scope_of(node)
        is_getter = isinstance(function, Function) and function.is_property
        if isinstance(function, Function) and not is_getter:
            for call in self._facts.usage.calls(function):
                self._check_uses(call, values)
        elif function.owner:
            for read in self._facts.attribute(function.owner, function.name).reads:
                self._check_uses(read, values)

    def _read_as_plain(self, node: ast.expr, values: list[Value]) -> None:
        plain = (
            "dict" if has(values, Kind.DICT) else "tuple" if only(values, Kind.TUPLE) else "list"
        )
        is_certain = all(
            v.is_container for s in self._attribute.stores for v in self._facts.values.of(s)
        )
        is_ours = (
            own_name(node)
            or isinstance(node, ast.Subscript)
            or (
                isinstance(node, ast.Name)
                and scope_of(node).owner is self._attribute.cls
                and not any(isinstance(b, ast.arg) for b in variables.definitions(node))
            )
        )
        if not is_certain or not is_ours or scope_of(node).bindings(plain):
            raise Decline(f"{where(node)} needs a plain {plain}")
        self._edit(
            node,
            edits.replace(node, "dict(_0_.items())" if plain == "dict" else f"{plain}(_0_)", node),
        )


def _first_keys(node: ast.AST) -> list[ast.AST]:
    """The keys that a dict is made with. An opaque source stands for its own keys."""
    if isinstance(node, ast.Dict):
        return [key or value for key, value in zip(node.keys, node.values, strict=True)]
    if isinstance(node, ast.DictComp):
        return [node.key]
    if isinstance(node, ast.List | ast.Tuple | ast.ListComp | ast.GeneratorExp):
        pairs = node.elts if isinstance(node, ast.List | ast.Tuple) else [node.elt]
        return [
            pair.elts[0] if isinstance(pair, ast.Tuple) and pair.elts else pair for pair in pairs
        ]
    if isinstance(node, ast.Call) and tree.last_name(node) in ("dict", "OrderedDict"):
        return [*node.keywords, *(key for source in node.args for key in _first_keys(source))]
    return [node]
