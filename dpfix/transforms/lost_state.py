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
from collections.abc import Iterator

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import code, own_name, scope_of
from dpfix.analysis.value import TENSORS, Kind, has, only
from dpfix.transforms.rule import Hazard, Rule

_SAME_VALUES = torchlib.MOVES | torchlib.CASTS | torchlib.words("""
    cpu detach clone contiguous view reshape expand expand_as repeat unsqueeze squeeze data
    requires_grad_ Variable Parameter as_tensor tensor
""")


def check(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    own = attribute.cls.own_attributes(attribute.name)
    writes = [node for node in own if tree.is_store(node) and scope_of(node).name != "__init__"]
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
    if value is None or _only_converts(value, attribute.name):
        return False
    if tree.is_augmented(write):
        before = [v for store in attribute.stores for v in facts.values.of(store) if not v.is_none]
        is_in_place = attribute.registrations or has(before, *TENSORS, Kind.LIST, Kind.MODULE)
        return not is_in_place and facts.reach.runs(write) and _carries_over(facts, attribute, write)
    previous = [n for n in variables.sources(value) if own_name(n) == attribute.name]
    if any(not _reads_only_shape(node) for node in previous):
        return facts.reach.runs(write) and _carries_over(facts, attribute, write)
    if _is_guarded_by_state(facts, write) or only(facts.values.of(value), Kind.CONSTANT, Kind.MODULE):
        return False
    if not (facts.reach.runs(write) and facts.devices.is_on_replica(value)):
        return False
    return _is_read_by_next_call(facts, attribute, write) or _is_read_by_caller(facts, attribute)


def _only_converts(value: ast.expr, name: str) -> bool:
    value = variables.sole_value(value)
    if isinstance(value, ast.ListComp | ast.DictComp):
        loop = value.generators[0].iter
        inner = value.elt if isinstance(value, ast.ListComp) else value.value
        return name in code(loop) and tree.last_name(inner) in _SAME_VALUES
    while tree.last_name(value) in _SAME_VALUES and own_name(value) != name:
        if not isinstance(value, ast.Call):
            value = value.value if isinstance(value, ast.Attribute) else ast.Constant(0)
        elif tree.last_name(value) in ("Variable", "Parameter", "as_tensor", "tensor") and value.args:
            value = value.args[0]
        else:
            value = value.func
    return own_name(value) == name


def _reads_only_shape(node: ast.AST) -> bool:
    attribute, call = tree.attribute_on(node), tree.call_taking(node)
    if attribute:
        return attribute.attr in torchlib.NOT_TENSOR_RESULTS - {"item"} or attribute.attr.startswith("new")
    is_test = isinstance(tree.parent(node), ast.Compare)
    return is_test or bool(call and tree.last_name(call).endswith(("_like", "len", "max", "type_as")))


def _carries_over(facts: Facts, attribute: Attribute, write: ast.Attribute) -> bool:
    """Whether an update builds on the last call's value, and not on one set earlier in this."""
    for other in attribute.stores:
        value = tree.value_of(other)
        is_fresh = not value or all(own_name(n) != attribute.name for n in variables.sources(value))
        if other is write or not is_fresh or _is_guarded_by_state(facts, other):
            continue
        if scope_of(other) is scope_of(write):
            if tree.start(other) < tree.start(write) and tree.runs_whenever(other, write):
                return False
        elif _runs_on_every_call(facts, other):
            return False
    return True


def _runs_on_every_call(facts: Facts, node: ast.AST) -> bool:
    scope = scope_of(node)
    if tree.conditions(node) or not scope.owner:
        return False
    callers = facts.attribute(scope.owner, scope.name).reads
    return facts.reach.is_entry(scope) or any(
        facts.reach.is_entry(scope_of(call)) and not tree.conditions(call) for call in callers
    )


def _is_guarded_by_state(facts: Facts, write: ast.Attribute) -> bool:
    """A cache: written only after a test of something that the same method writes."""
    scope = scope_of(write)
    written = {name for name, nodes in scope.index.attributes.items() if any(map(tree.is_store, nodes))}
    exits = [t for r in scope.index.returns if tree.start(r) < tree.start(write) for t in tree.conditions(r)]
    callers = facts.attribute(scope.owner, scope.name).reads if scope.owner else []
    tests = tree.conditions(write) + exits + [t for call in callers for t in tree.conditions(call)]
    nodes = [node for test in tests for node in variables.sources(test)]
    return any((own_name(node) or tree.string_of(node)) in written for node in nodes)


def _is_read_by_next_call(facts: Facts, attribute: Attribute, write: ast.Attribute) -> bool:
    """The method reads the value before it writes it, and nothing resets it in between."""
    reads = [read for read in attribute.reads if scope_of(read) is scope_of(write)]
    earlier = [read for read in reads if tree.start(read) < tree.start(write) and not _reads_only_shape(read)]
    is_entry = facts.reach.is_entry(scope_of(write))
    return is_entry and any(_carries_over(facts, attribute, read) for read in earlier)


def _is_read_by_caller(facts: Facts, attribute: Attribute) -> bool:
    """Only code off the replica reads it: a getter, a loss, or the checkpoint."""
    if any("persistent" not in code(each.call) for each in attribute.registrations if each.is_buffer):
        return True
    if facts.reach.reads(attribute):
        return False
    if any(not facts.reach.is_constructor(scope_of(read)) for read in attribute.reads):
        return True
    readers = [
        node
        for node in facts.usage.outside(attribute.cls, attribute.name)
        if tree.is_load(node)
        and any(facts.usage.is_instance(v, attribute.cls) for v in facts.values.of(node.value))
    ]
    return bool(readers) and not any(map(facts.reach.runs, readers))


RULE = Rule(__name__, __doc__, check_attribute=check, rewrites=False)
