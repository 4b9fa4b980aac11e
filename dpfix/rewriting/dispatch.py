"""Replaces a stored callable with a method that finds the right one on each call."""

from __future__ import annotations

import ast

from dpfix.analysis import tree
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import Function, code, function_of, own_name, scope_of
from dpfix.analysis.spelling import mangled
from dpfix.analysis.value import Kind, has, only
from dpfix.findings import Edit, Fix
from dpfix.rewriting import edits
from dpfix.rewriting.assignments import (
    NOT_ALONE,
    is_alone,
    method_holding,
    own_value,
    value_assigned_alone,
)
from dpfix.rewriting.disturbance import is_before_base_init
from dpfix.rewriting.edits import Decline, where
from dpfix.rewriting.lifting import Lifted, as_method, lift
from dpfix.rewriting.support import unused_attribute

_CHOOSES = "it chooses among callables in one expression"


def is_dispatcher(binding: ast.AST) -> bool:
    """Whether this is the method that an earlier run of `Dispatch` wrote."""
    if not isinstance(binding, tree.Def):
        return False
    return f"_{binding.name.strip('_')}_name)(*args" in code(binding)


def own_method(facts: Facts, node: ast.expr) -> Function | None:
    """The method that `self.name` gives, provided that no instance ever replaces it."""
    name, cls = own_name(node), scope_of(node).owner
    if not (name and cls and isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)):
        return None
    method = facts.classes.method(cls, name)
    if method and method.receiver and not method.is_property:
        if facts.attribute(cls, name).stores:
            raise Decline(f"`{name}` is itself replaced on the instance")
        return method
    return None


def is_plain_delegate(facts: Facts, attribute: Attribute) -> bool:
    """Whether the attribute is always one lambda, partial or child's method, so can be a method."""
    store, above = attribute.stores[0], facts.classes.lineage(attribute.cls)[1:]
    value = tree.value_of(store)
    is_always = scope_of(store).name == "__init__" and not tree.branches(store)
    return (
        len(attribute.stores) == 1
        and is_always
        and value is not None
        and len(tree.alternatives(value)) == 1
        and isinstance(value, ast.Lambda | ast.Call | ast.Attribute | ast.Name)
        and not own_name(value)
        and tree.last_name(value) != "getattr"
        and (attribute.name == "forward" or not attribute.class_bindings)
        and all(scope_of(binding) in above for binding in attribute.class_bindings)
    )


def unshadow(facts: Facts, attribute: Attribute, store: ast.Attribute) -> list[Edit]:
    """Remove what an earlier assignment, or an old pickle, left in the instance."""
    function = method_holding(store)
    earlier = [other for other in attribute.stores if _runs_before(facts, attribute, other, store)]
    if function.name == "__init__" and not earlier:
        return []
    name = mangled(attribute.name, attribute.cls)
    pop = f'vars({code(store.value)}).pop("{name}", None)'
    return [edits.insert_before(tree.statement_of(store), pop)]


def _runs_before(
    facts: Facts, attribute: Attribute, other: ast.Attribute, store: ast.Attribute
) -> bool:
    scope = scope_of(other)
    if scope is function_of(store):
        is_above = tree.start(other) < tree.start(store)
        return tree.share_a_loop(other, store) or (
            is_above and not tree.exclude_each_other(other, store)
        )
    if scope.owner in facts.classes.lineage(attribute.cls):
        return facts.reach.is_constructor(scope)
    return is_before_base_init(other)


def _is_more_than_called(use: ast.expr) -> bool:
    """Whether the callable is compared, inspected or kept, so that a method would not do."""
    outer = tree.parent(use)
    is_compared = isinstance(outer, ast.Compare) and not tree.is_none(outer.comparators[0])
    is_inspected = tree.last_name(tree.call_taking(use) or outer) in ("signature", "isinstance")
    is_kept = any(not isinstance(target, ast.Name) for target in tree.targets_of(use))
    return is_compared or is_inspected or is_kept or bool(tree.attribute_on(use))


class Dispatch:
    def __init__(self, facts: Facts, attribute: Attribute, holding: set[ast.expr]) -> None:
        """`holding` has the assigned expressions that keep the original module."""
        self._facts, self._attribute, self._holding = facts, attribute, holding
        self._bare = attribute.name.strip("_")
        self._edits: list[Edit] = []
        self._lifted = 0

    def plan(self, stores: list[ast.Attribute]) -> Fix:
        self._check_other_uses()
        attribute = self._attribute
        if tree.value_of(stores[0]) and is_plain_delegate(self._facts, attribute):
            self._become_method(stores[0])
        else:
            self._dispatch_by_name(stores)
        return Fix(f"make `{attribute.name}` a method of the class", tuple(self._edits))

    def _check_other_uses(self) -> None:
        facts, attribute = self._facts, self._attribute
        outside = list(facts.usage.outside(attribute.cls, attribute.name))
        for store in attribute.stores + [node for node in outside if tree.is_store(node)]:
            values, value = facts.values.of(store), tree.value_of(store)
            is_unknown = any(v.kind is Kind.UNKNOWN and not v.ref for v in values)
            if has(values, Kind.MODULE) or (is_unknown and value not in self._holding):
                raise Decline(f"{where(store)} may assign it a module, which a method would hide")
        is_asked = any(
            attribute.name in file.names_asked_for for file in facts.usage.seeing(attribute.cls)
        )
        spellings = (self._bare, f"_{self._bare}", f"{self._bare}_", f"__{self._bare}")
        twins = [name for name in spellings if attribute.cls.own_targets(name)]
        if len(twins) > 1:
            raise Decline(f"the names for `{twins[0]}` and `{twins[1]}` would clash")
        if is_asked or attribute.by_string or attribute.is_deleted or attribute.registrations:
            raise Decline("code asks whether the attribute exists, or removes it")
        for read in attribute.reads + [node for node in outside if tree.is_load(node)]:
            for alias in facts.contents.aliases(read):
                if _is_more_than_called(alias) or self._is_outdated(read):
                    raise Decline(f"{where(alias)} depends on which callable it is")

    def _is_outdated(self, read: ast.Attribute) -> bool:
        """Whether the callable is taken, and may be used after the attribute has changed."""
        if tree.call_of(read) or isinstance(tree.parent(read), ast.Compare | ast.If | ast.IfExp):
            return False
        reach = self._facts.reach
        return any(
            tree.end(tree.statement_of(store)) > tree.start(read) or tree.share_a_loop(store, read)
            if scope_of(store) is scope_of(read)
            else not (reach.is_constructor(scope_of(store)) or reach.runs(read))
            for store in self._attribute.stores
        )

    def _become_method(self, store: ast.Attribute) -> None:
        statement, value = tree.statement_of(store), value_assigned_alone(store)
        lifted = lift(self._facts, self._attribute, value, f"_{self._bare}")
        if lifted.kept:
            lines = lifted.keeping(method_holding(store))
            template = "\n".join(f"_{i}_" for i in range(len(lines)))
            self._edits.append(edits.replace_statement(statement, template, *lines))
        elif len(method_holding(store).node.body) == 1:
            self._edits.append(edits.replace_statement(statement, "pass"))
        else:
            self._edits.append(edits.remove(statement))
        self._add_method(store, self._attribute.name, lifted)

    def _add_method(self, store: ast.Attribute, name: str, lifted: Lifted) -> None:
        self._edits += lifted.define(name, method_holding(store))

    def _dispatch_by_name(self, stores: list[ast.Attribute]) -> None:
        facts, attribute = self._facts, self._attribute
        key = f"_{self._bare}_name"
        dispatchers = [scope_of(binding) for binding in attribute.class_bindings]
        if not dispatchers and unused_attribute(facts, attribute.cls, key) != key:
            raise Decline(f"the name `{key}` is taken")
        for store in stores:
            self._edits += unshadow(facts, attribute, store) if self._may_be_shadowed(store) else []
            self._store_name(store, f"{code(store.value)}.{key}")
        if not set(dispatchers) & set(facts.classes.lineage(attribute.cls)):
            first = self._first_store_in_file(stores)
            me = code(first.value)
            body = f"return getattr({me}, {me}.{key})(*args, **kwargs)"
            self._add_method(first, attribute.name, Lifted("*args, **kwargs", body))

    def _may_be_shadowed(self, store: ast.Attribute) -> bool:
        """In a constructor, assignments that become names leave nothing behind."""
        return not self._facts.reach.is_constructor(scope_of(store)) or any(
            not set(tree.alternatives(tree.value_of(other) or other)) <= self._holding
            for other in self._attribute.stores
        )

    def _first_store_in_file(self, stores: list[ast.Attribute]) -> ast.Attribute:
        """Where the method goes: in the highest class of this file that stores a method."""
        lineage = self._facts.classes.lineage(self._attribute.cls)[1:]
        above = [
            store
            for store in self._attribute.stores
            if scope_of(store).owner in lineage
            and scope_of(store).file is self._facts.file
            and has(self._facts.values.of(store), Kind.METHOD)
        ]
        return min(above or stores, key=tree.start)

    def _store_name(self, store: ast.Attribute, target: str) -> None:
        value = own_value(store)
        if value is None:
            raise Decline(NOT_ALONE)
        options = tree.alternatives(value)
        all_hold = set(options) <= self._holding and not tree.find_all(value, ast.BoolOp)
        if all_hold or value in self._holding:
            self._rename_in_place(store, target, value)
        elif isinstance(value, ast.IfExp) and options == [value.body, value.orelse]:
            self._split_in_two(store, target, value)
        else:
            raise Decline(_CHOOSES)

    def _rename_in_place(self, store: ast.Attribute, target: str, value: ast.expr) -> None:
        outer, statement = tree.parent(store), tree.statement_of(store)
        if isinstance(outer, ast.AnnAssign):
            self._edits.append(edits.replace(outer.annotation, "str"))
        self._edits.append(edits.replace(store, target))
        for option in tree.alternatives(value):
            name, kept = self._name_for(store, option, is_certain=option is value)
            holes = option.args[1:] if name == "_0_" and isinstance(option, ast.Call) else []
            self._edits.append(edits.replace(option, name, *holes))
            self._edits += [edits.insert_before(statement, "_0_", line) for line in kept]

    def _split_in_two(self, store: ast.Attribute, target: str, value: ast.IfExp) -> None:
        """An arm that does not keep the original goes on assigning the attribute itself."""
        first, first_hole = self._arm(store, target, value.body, "_1_")
        second, second_hole = self._arm(store, target, value.orelse, "_2_")
        if any("\n" in code(part) for part in (value.test, value.body, value.orelse)):
            raise Decline("the conditional expression spans several lines")
        if not is_alone(store):
            raise Decline(NOT_ALONE)
        statement = tree.statement_of(store)
        template = f"if _0_:\n    {first}\nelse:\n    {second}"
        self._edits.append(
            edits.replace_statement(statement, template, value.test, first_hole, second_hole)
        )

    def _arm(
        self, store: ast.Attribute, target: str, option: ast.expr, hole: str
    ) -> tuple[str, ast.expr | str]:
        if option not in self._holding:
            return f"{code(store)} = {hole}", option
        name, kept = self._name_for(store, option, is_certain=True)
        if name == "_0_":
            raise Decline(_CHOOSES)
        return f"{hole}\n    " * bool(kept) + f"{target} = {name}", "; ".join(kept)

    def _name_for(
        self, store: ast.Attribute, option: ast.expr, *, is_certain: bool
    ) -> tuple[str, list[str]]:
        """A template for the name of a callable's method, and statements that keep its captures."""
        cls = self._attribute.cls
        if method := own_method(self._facts, option):
            return f'"{mangled(method.name, cls)}"', []
        if (
            isinstance(option, ast.Call)
            and tree.last_name(option) == "getattr"
            and len(option.args) == 2
            and only(self._facts.values.of(option), Kind.METHOD)
        ):
            return "_0_", []
        self._lifted += 1
        name, lifted = as_method(self._facts, self._attribute, option, self._lifted)
        if not is_certain and any(not value.isidentifier() for value in lifted.kept.values()):
            raise Decline(_CHOOSES)
        self._add_method(store, name, lifted)
        return f'"{name}"', lifted.keeping(method_holding(store))
