"""State that `forward` rebinds, and that a later call or the caller reads.

The assignment lands on the replica, which is thrown away after the call. Nothing fails: the
counter or running average just never moves.

Before:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.zeros(4))

    def forward(self, x):
        self.centre = 0.9 * self.centre + 0.1 * x.detach().mean(0)
        return x - self.centre
```

After, by hand:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.zeros(4))

    def forward(self, x):
        self.centre.lerp_(x.detach().mean(0), 0.1)
        return x - self.centre
```

An update in place is kept from the first replica, as batch norm's is. Return anything else from
`forward`. dpfix does not rewrite this, since which replica's value should win is your decision.

Moving a tensor to the input's device, a cache that is rebuilt when it does not fit, and a value
that is written and read within one call are not reported.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import code, default_of, function_of, own_name, scope_of
from dpfix.analysis.value import TENSORS, Kind, has, only
from dpfix.transforms.rule import Hazard, Rule

_SAME_VALUES = (
    torchlib.MOVES
    | torchlib.CASTS
    | torchlib.words("""
    cpu detach clone contiguous view reshape expand expand_as repeat unsqueeze squeeze data
    requires_grad_ Variable Parameter as_tensor tensor
""")
)


def check(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    own = attribute.cls.own_targets(attribute.name)
    writes = [node for node in own if scope_of(node).name != "__init__"]
    writes = [node for node in writes if _is_lost(facts, attribute, node)]
    if writes and not attribute.is_managed:
        yield Hazard(
            writes,
            f"`{attribute.name}` is assigned on a replica, which is thrown away after the call, "
            "so the new value is lost",
            "keep it in a buffer and update that in place, or return the value from `forward`",
            "which replica's value should be kept is a design decision",
        )


def _is_lost(facts: Facts, attribute: Attribute, write: ast.Attribute) -> bool:
    statement = tree.statement_of(write)
    value = tree.value_of(write) or getattr(statement, "value", None)
    if value is None:
        return False
    is_plain_flag = isinstance(value, ast.Constant) and not (
        tree.is_augmented(write) or tree.conditions(write)
    )
    if is_plain_flag or not facts.reach.runs_nearby(write):
        return False
    if tree.is_augmented(write):
        # On a tensor or a list, `+=` works in place.
        before = facts.values.of_all(attribute.stores)
        is_number = has(before, Kind.CONSTANT) and not has(before, *TENSORS, Kind.LIST)
        return is_number and not attribute.registrations and _carries_over(facts, attribute, write)
    is_layer = has(facts.values.of_all(attribute.stores), Kind.MODULE)
    if is_layer and any(map(tree.call_of, attribute.reads)):
        return False  # A layer that is moved or wrapped.
    previous = _previous(attribute, write)
    if any(_is_transformed(facts, node, value) for node in previous):
        return _carries_over(facts, attribute, write)
    if _marks_a_one_time_change(facts, write, value) or _is_saved_once(facts, attribute, write):
        return True
    if (
        previous
        or _is_guarded_by_state(facts, write)
        or only(facts.values.of(value), Kind.CONSTANT, Kind.MODULE)
    ):
        return False
    if not facts.devices.is_on_replica(value):
        return False
    return _is_read_by_next_call(facts, attribute, write) or _is_read_by_caller(facts, attribute)


def _marks_a_one_time_change(facts: Facts, write: ast.Attribute, value: ast.expr) -> bool:
    """`if not self.is_ready: <set weights in place>; self.is_ready = True`."""
    block = tree.parent(tree.statement_of(write))
    if not (isinstance(value, ast.Constant) and isinstance(block, ast.If)):
        return False
    if all(own_name(node) != write.attr for node in ast.walk(block.test)):
        return False
    calls = [call for call in scope_of(write).index.calls if tree.is_inside(call, block)]
    methods = [facts.values.callee(call) for call in calls if own_name(call.func)]
    text = code(block) + "".join(method.text for method in methods if method)
    return bool(re.search(r"\.data\s*=[^=]|\.(copy|mul|add|sub|div)_\(", text))


def _is_saved_once(facts: Facts, attribute: Attribute, write: ast.Attribute) -> bool:
    """`if not self.is_ready:` on a flag in the checkpoint, which is no mere cache."""
    flags = [own_name(t.operand) for t in tree.conditions(write) if isinstance(t, ast.UnaryOp)]
    return _is_saved(attribute) and any(
        _is_saved(facts.attribute(attribute.cls, flag)) for flag in flags if flag
    )


def _is_saved(attribute: Attribute) -> bool:
    buffers = [each.call for each in attribute.registrations if each.is_buffer]
    return any("persistent" not in code(call) for call in buffers)


def _is_transformed(facts: Facts, previous: ast.AST, value: ast.expr) -> bool:
    """Whether the old value goes into the new through arithmetic or a layer."""
    within = variables.sources(value)
    pending = [previous]
    for node in pending:
        outer, call = tree.parent(node), tree.call_taking(node) or tree.method_call_on(node)
        if _reads_only_shape(node) or tree.field_of(node) == "test":
            continue
        if isinstance(outer, ast.List) and isinstance(tree.parent(outer), ast.BinOp):
            continue  # [value] * n only repeats it.
        if isinstance(outer, ast.BinOp) or (call and _computes(facts, call, node)):
            return True
        statement = tree.statement_of(node)
        following = [outer] if outer in within else []
        if node is getattr(statement, "value", None):
            names = [n for n in tree.find_all(statement, ast.Name) if tree.is_store(n)]
            following += [use for name in names for use in variables.uses(name) if use in within]
        pending += [new for new in following if new not in pending]
    return False


def _computes(facts: Facts, call: ast.Call, node: ast.AST) -> bool:
    if tree.last_name(call) in _SAME_VALUES:
        return False
    if function := facts.values.callee(call):
        # A function that may hand its argument back only refreshes a cache.
        given = [parameter.arg for parameter in function.receiving(call, node)]
        results = [r.value for r in function.index.returns if r.value]
        uses = [n for r in results for n in variables.sources(r) if getattr(n, "id", None) in given]
        is_handed_back = any(getattr(tree.root_of(r), "id", None) in given for r in results)
        return not is_handed_back and any(isinstance(tree.parent(n), ast.BinOp) for n in uses)
    is_torch = torchlib.makes_tensor(facts.names.dotted(call.func))
    return is_torch or facts.devices.runs_a_layer(call) or call is tree.method_call_on(node)


def _reads_only_shape(node: ast.AST) -> bool:
    attribute, call = tree.attribute_on(node), tree.call_taking(node)
    if attribute:
        return attribute.attr in torchlib.NOT_TENSOR_RESULTS - {
            "item"
        } or attribute.attr.startswith("new")
    is_test = isinstance(tree.parent(node), ast.Compare)
    return is_test or bool(
        call and tree.last_name(call).endswith(("_like", "len", "max", "type_as"))
    )


def _carries_over(facts: Facts, attribute: Attribute, write: ast.Attribute) -> bool:
    """Whether an update builds on the last call's value, and not on one set earlier in this."""
    resets = [
        store
        for store in attribute.stores
        if store is not write
        and not _previous(attribute, store)
        and not _is_guarded_by_state(facts, store)
    ]
    here = [store for store in resets if scope_of(store) is scope_of(write)]
    elsewhere = [s for s in resets if s not in here and _is_certain(facts, s, resets)]
    return not variables.is_always_set(here, write) and not any(map(facts.reach.runs, elsewhere))


def _is_certain(facts: Facts, reset: ast.Attribute, resets: list[ast.Attribute]) -> bool:
    """Whether a method resets the attribute whenever a replica calls it."""
    together = [other for other in resets if scope_of(other) is scope_of(reset)]
    arms = tree.branches(reset).items()
    return variables.is_always_set(together, None) or all(
        arm == "body" and _holds_by_default(facts, outer.test)
        for outer, arm in arms
        if isinstance(outer, ast.If | ast.IfExp)
    )


def _holds_by_default(facts: Facts, test: ast.expr) -> bool:
    """A test of a helper's flag, which no replica passes."""
    flag = test.operand if isinstance(test, ast.UnaryOp) else test
    parameter = variables.sole_parameter(flag)
    if not parameter or scope_of(parameter) is not scope_of(flag):
        return False
    default = default_of(parameter)
    return (
        isinstance(default, ast.Constant)
        and bool(default.value) == (flag is test)
        and not facts.reach.is_entry(scope_of(flag))
        and not any(map(facts.reach.runs, facts.usage.passed(parameter)))
    )


def _previous(attribute: Attribute, store: ast.Attribute) -> list[ast.AST]:
    """The reads of the attribute's old value that an assignment to it is computed from."""
    value = tree.value_of(store) or getattr(tree.statement_of(store), "value", None)
    nodes = variables.sources(value) if value else set()
    return sorted((node for node in nodes if own_name(node) == attribute.name), key=tree.start)


def _is_guarded_by_state(facts: Facts, write: ast.Attribute) -> bool:
    """A cache: written only after a test of something that the same method writes."""
    scope = scope_of(write)
    written = {
        name for name, nodes in scope.index.attributes.items() if any(map(tree.is_store, nodes))
    }
    exits = [
        t
        for r in scope.index.returns
        if tree.start(r) < tree.start(write)
        for t in tree.conditions(r)
    ]
    callers = facts.attribute(scope.owner, scope.name, quick=True).reads if scope.owner else []
    tests = tree.conditions(write) + exits + [t for call in callers for t in tree.conditions(call)]
    if tree.conditions(write):
        tests += [read for read in scope.index.attributes[write.attr] if _is_tested(read)]
    nodes = [node for test in tests for node in variables.sources(test)]
    return any((own_name(node) or tree.string_of(node)) in written for node in nodes)


def _is_tested(node: ast.AST) -> bool:
    return any(tree.field_of(outer) == "test" for outer in tree.outward(node))


def _is_read_by_next_call(facts: Facts, attribute: Attribute, write: ast.Attribute) -> bool:
    """The method reads the value before it writes it, and nothing resets it in between."""
    reads = [read for read in attribute.reads if scope_of(read) is scope_of(write)]
    earlier = [
        read
        for read in reads
        if tree.start(read) < tree.start(write) and not _reads_only_shape(read)
    ]
    is_entry = facts.reach.is_entry(scope_of(write))
    return is_entry and any(_carries_over(facts, attribute, read) for read in earlier)


def _is_read_by_caller(facts: Facts, attribute: Attribute) -> bool:
    """Only code off the replica reads it: a getter, a loss, or the checkpoint."""
    if _is_saved(attribute):
        return True
    is_scratch = facts.reach.reads(attribute)
    if not is_scratch and any(_serves_the_caller(facts, read) for read in attribute.reads):
        return True
    readers = [
        node
        for node in facts.usage.outside(attribute.cls, attribute.name)
        if tree.is_load(node)
        and (
            not attribute.reads  # It is written for someone else.
            or facts.usage.is_known_to_be(node.value, attribute.cls)
        )
    ]
    return bool(readers) and not any(map(facts.reach.runs, readers))


def _serves_the_caller(facts: Facts, read: ast.Attribute) -> bool:
    """Not so in a constructor, nor in a method that an absent base may call during `forward`."""
    function = function_of(read)
    if not (function and function.owner) or facts.reach.is_constructor(function):
        return False
    bases = facts.classes.outside_bases(function.owner)
    is_framed = any(not base.startswith("torch.") and "Module" not in base for base in bases)
    return not (is_framed and len(function.positional) > 1)


RULE = Rule(__name__, __doc__, check_attribute=check, rewrites=False)
