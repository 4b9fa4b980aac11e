"""Which code runs on a replica, found by walking back from it towards a `forward`."""

from __future__ import annotations

import ast
import re
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeGuard

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.scopes import (
    Class,
    Function,
    Scope,
    is_self,
    own_name,
    scope_for,
    scope_of,
    self_class,
)
from dpfix.analysis.value import Kind, has

if TYPE_CHECKING:
    from dpfix.analysis.facts import Facts

_FEW_FILES = 3
_FAR_SEARCHES = 6
"""How many functions on the way back may have their callers sought in other files."""


class Reach:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self.entries = {"forward", "__call__", *facts.settings.entry}
        self._known: dict[tuple[Scope, int], bool] = {}
        self._open: set[ast.AST] = set()

    def is_entry(self, scope: Scope) -> bool:
        return (
            scope.name in self.entries
            and isinstance(scope, Function)
            and isinstance(scope.outer, Class)
            and scope.receiver is not None
            and self._facts.classes.is_module(scope.outer)
            and not any(
                b.endswith("DataParallel") for b in self._facts.classes.outside_bases(scope.outer)
            )
        )

    def runs(self, node: ast.AST) -> bool:
        """Whether a piece of code runs while a replica computes its output."""
        return self._is_in_stored_lambda(node) or self._is_reached(scope_of(node), _FAR_SEARCHES)

    def runs_nearby(self, node: ast.AST) -> bool:
        """Like `runs`, but cheap: it looks for callers only in the same file and in ancestors."""
        return self._is_reached(scope_of(node), 0)

    def _is_in_stored_lambda(self, node: ast.AST) -> bool:
        function = tree.enclosing(node, ast.Lambda) if scope_of(node).name == "__init__" else None
        if not function or not tree.targets_of(function):
            return False
        readers = self._readers(function)
        return any(self.runs(read) for read in readers if scope_of(read).name != "__init__")

    def _is_reached(self, scope: Scope, far_searches: int) -> bool:
        if (scope, far_searches) not in self._known:
            self._known[scope, far_searches] = self.is_entry(scope) or self._search(
                scope, far_searches
            )
        return self._known[scope, far_searches]

    def _search(self, start: Scope, far_searches: int) -> bool:
        """Walk back through all near callers, and only then look further afield."""
        usage = self._facts.usage
        near = deque(filter(self._may_be_called, [start]))
        far: deque[Function] = deque()
        seen = {start}
        while near or (far and far_searches):
            if near:
                far.append(near.popleft())
                mentions = usage.near_references(far[-1])
            else:
                far_searches -= 1
                mentions = usage.far_references(far.popleft())
            for caller in self._callers(mentions):
                if caller is None or self.is_entry(caller) or self._known.get((caller, 0)):
                    return True
                if caller not in seen and self._may_be_called(caller):
                    seen.add(caller)
                    near.append(caller)
        return False

    def _may_be_called(self, scope: Scope) -> TypeGuard[Function]:
        if not (isinstance(scope, Function) and isinstance(scope.outer, Class)):
            return isinstance(scope, Function)
        return not (scope.name in self.entries or _is_setup(scope.name) or _is_above_forward(scope))

    def _callers(self, mentions: Iterator[ast.expr]) -> Iterator[Scope | None]:
        """The scopes that may call a function. None stands for `forward` or a hook."""
        for mention in mentions:
            outer = tree.parent(mention)
            if isinstance(outer, tree.Def) and tree.field_of(mention) == "decorator_list":
                yield scope_for(outer)
            yield None if is_hook(mention) else scope_of(mention)
            if not tree.call_of(mention) or tree.enclosing(mention, ast.Lambda):
                if any(tree.last_name(t) in self.entries for t in _statement_targets(mention)):
                    yield None
                yield from map(scope_of, self._readers(mention))

    def _readers(self, callable_: ast.expr) -> list[ast.expr]:
        """Where the attribute that keeps a callable is read."""
        targets = [target for target in _statement_targets(callable_) if own_name(target)]
        return [read for target in targets for read in self._facts.contents.readers(target)]

    def reads(self, attribute: Attribute) -> list[ast.Attribute]:
        """The reads of an attribute that happen on a replica."""
        return [read for read in attribute.reads if self.runs(read)]

    def all_reads(self, attribute: Attribute) -> Iterator[ast.Attribute]:
        """The reads on a replica by the module itself, and then by its parents."""
        cls, name = attribute.cls, attribute.name
        yield from filter(self.runs, self._facts.attribute(cls, name, quick=True).reads)
        if self._facts.classes.is_widely_inherited(cls):
            heirs = self._facts.usage.far_relatives(cls, name)
            reads = (
                read for heir in heirs for read in heir.own_attributes(name) if tree.is_load(read)
            )
            yield from filter(self.runs, reads)
        for node in self._facts.usage.outside(attribute.cls, attribute.name):
            if tree.is_load(node) and self.is_read_by_parent(node, cls):
                yield node

    def is_read_by_parent(self, node: ast.Attribute, cls: Class) -> bool:
        """A child of unknown class counts only for a name that few have, and none registers."""
        facts = self._facts
        if not (self.runs(node) and self.is_replica(node.value)):
            return False
        if facts.usage.is_known_to_be(node.value, cls):
            return True
        files = facts.corpus.reaching_through_self(node.attr)
        buffer = re.compile(rf"register_buffer\(\s*[\"']{node.attr}[\"']")
        return len(files) <= _FEW_FILES and not any(buffer.search(file.text) for file in files)

    def is_read(self, attribute: Attribute) -> bool:
        return attribute.name in self.entries or any(self.all_reads(attribute))

    def is_constructor(self, scope: Scope) -> bool:
        """Whether a method is `__init__`, or a helper that only constructors call."""
        if scope.name == "__init__":
            return True
        if not (isinstance(scope, Function) and scope.receiver and scope.owner):
            return False
        if scope.node in self._open:
            return False
        self._open.add(scope.node)
        callers = {scope_of(n) for n in self._facts.attribute(scope.owner, scope.name).reads}
        callers = {caller for caller in callers if caller.name != scope.name}
        is_helper = bool(callers) and all(map(self.is_constructor, callers))
        self._open.remove(scope.node)
        return is_helper

    def is_replica(self, node: ast.expr) -> bool:
        """Whether an expression in code that runs on a replica gives it, or a child of it."""
        if node in self._open:
            return False
        self._open.add(node)
        found = self._is_replica(node)
        self._open.remove(node)
        return found

    def _is_replica(self, node: ast.expr) -> bool:
        if cls := self_class(node):
            # A hook that is a bound method stays bound to the original.
            function = scope_of(node)
            mentions = (
                list(self._facts.usage.near_references(function))
                if isinstance(function, Function) and not self.is_entry(function)
                else []
            )
            return self._facts.classes.is_module(cls) and not (
                mentions and all(map(is_hook, mentions))
            )
        values = self._facts.values.of(node)
        if isinstance(node, ast.Attribute):
            return has(values, Kind.MODULE, Kind.UNKNOWN) and self.is_replica(node.value)
        if isinstance(node, ast.Subscript):
            return self._holds_replicas(node.value)
        if isinstance(node, ast.Call) and tree.last_name(node) == "getattr" and node.args:
            return self.is_replica(node.args[0])
        if isinstance(node, ast.Name):
            return any(map(self._is_bound_to_replica, variables.definitions(node)))
        options = tree.alternatives(node)
        return len(options) > 1 and any(map(self.is_replica, options))

    def _is_bound_to_replica(self, binding: ast.AST) -> bool:
        function = scope_of(binding)
        if isinstance(binding, ast.arg) and isinstance(function, Function):
            if function.positional[bool(function.receiver) :][:1] == [binding]:
                if binding.arg == "self" or any(
                    map(is_hook, self._facts.usage.near_references(function))
                ):
                    return True
            arguments = self._facts.usage.passed(binding)
            return any(self.runs(node) and self.is_replica(node) for node in arguments)
        if value := tree.value_of(binding):
            return self.is_replica(value)
        iterable = tree.iterated_into(binding)
        return iterable is not None and self._holds_replicas(iterable)

    def _holds_replicas(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Call):
            name = tree.last_name(node)
            if isinstance(node.func, ast.Attribute):
                is_view = name in torchlib.YIELDS_MODULES or name in ("values", "items")
                return is_view and self._holds_replicas(node.func.value)
            return any(map(self._holds_replicas, node.args))
        if isinstance(node, ast.List | ast.Tuple):
            return any(map(self.is_replica, node.elts))
        values = self._facts.values.of(node)
        if not any(value.is_container or isinstance(value.node, ast.arg) for value in values):
            return self.is_replica(node)
        if self_class(node) or has(values, Kind.MODULE):
            return self.is_replica(node)
        # A plain list of this module's own layers gives replicas as soon as it is fixed.
        leaves = self._facts.contents.all_leaves(values)
        is_own = [
            leaf.kind is Kind.MODULE and not isinstance(leaf.node, ast.arg) for leaf in leaves
        ]
        return own_name(node) is not None and any(is_own) and not _is_lone(values[0].node)


def is_hook(mention: ast.expr) -> bool:
    call = tree.call_taking(mention)
    return bool(call and tree.last_name(call) in torchlib.REGISTERS_HOOK)


def _is_lone(node: ast.AST) -> bool:
    return isinstance(node, ast.List | ast.Tuple) and len(node.elts) == 1


def _is_above_forward(method: Function) -> bool:
    """A method that builds a model, or runs the whole of it, is no part of its `forward`."""
    callees = (call.func for call in method.index.calls)
    return "classmethod" in method.decorators or any(
        isinstance(callee, ast.Name) and is_self(callee) for callee in callees
    )


def _is_setup(name: str) -> bool:
    """Methods that PyTorch or Python call, and whose names say nothing about who calls them."""
    is_special = name.startswith("__") and name.endswith("__")
    return is_special or name in torchlib.MODULE_METHODS


def _statement_targets(node: ast.expr) -> list[ast.expr]:
    """What the statement around a node assigns to, or the container it adds to."""
    statement = tree.statement_of(node)
    targets = []
    if isinstance(statement, ast.Assign):
        targets = statement.targets
    elif isinstance(statement, ast.AnnAssign | ast.AugAssign):
        targets = [statement.target]
    elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        func = statement.value.func
        if isinstance(func, ast.Attribute) and func.attr in ("append", "extend", "insert"):
            targets = [func.value]
    flat = [part for t in targets for part in (t.elts if isinstance(t, ast.Tuple) else [t])]
    return [target.value if isinstance(target, ast.Subscript) else target for target in flat]
