"""A tensor attribute that is neither parameter nor buffer, and that `forward` combines with inputs.

Neither `.to()` nor replication moves it, so on all but one device the two do not meet.

Before:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.mean = torch.tensor([0.5, 0.4, 0.4, 0.3])

    def forward(self, x):
        return x - self.mean
```

After:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.tensor([0.5, 0.4, 0.4, 0.3]), persistent=False)

    def forward(self, x):
        return x - self.mean
```

The buffer adds no checkpoint key, and follows `.half()` like any other. Where a buffer would change
something else, the tensor is moved at the point of use, as `self.mean.to(x.device)`: when it is
also used on the host, has a chosen dtype, is assigned again later, or the model may be built on
the meta device by `from_pretrained`.

It declines a tensor that requires gradients or that `forward` changes in place. One that is moved
where it is used, and a CPU tensor without dimensions, are not reported.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from dpfix.analysis import tensors, tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.contents import addition
from dpfix.analysis.facts import Facts
from dpfix.analysis.flow import Encounter, Outcome
from dpfix.analysis.scopes import code, file_of, own_name, scope_of
from dpfix.analysis.screen import is_used_as_matrix
from dpfix.analysis.spelling import mangled
from dpfix.analysis.value import TENSORS, Kind, Value, has, only
from dpfix.findings import Edit, Fix
from dpfix.rewriting import edits
from dpfix.rewriting.disturbance import check_can_register
from dpfix.rewriting.edits import Decline, where
from dpfix.transforms.rule import Hazard, Rule

_CHOSEN_DTYPE = re.compile(r"float(32|64)?$|double|Double|from_numpy|complex|polar|fft|sparse")


def check(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    stores = [store for store in attribute.final_stores if _tensors(facts, store)]
    stores = [s for s in stores if not _is_from_itself(s) and not facts.reach.runs(s)]
    if not stores or attribute.is_managed or attribute.registrations:
        return
    values = [value for store in attribute.stores for value in facts.values.of(store)]
    if has(values, Kind.BUFFER) or any(tensors.converted_parameter(facts, v.node) for v in values):
        return
    if any(_is_moved_by(facts, store) for store in attribute.stores):
        return
    if any(addition(read) and facts.reach.runs_nearby(read) for read in attribute.reads):
        return  # A cache that replicas fill is shared state.
    is_replaced = [store for store in attribute.stores if facts.reach.runs_nearby(store)]
    uses = {
        node: facts.flow.follow(node)
        for read in facts.reach.all_reads(attribute)
        if not any(_is_set_before(store, read) for store in is_replaced)
        for node in _tensor_uses(facts, read, stores)
    }
    if any(each.outcome is Outcome.MEETS for found in uses.values() for each in found):
        yield Hazard(
            stores,
            f"`{attribute.name}` is a plain tensor, which stays on one device "
            "while each replica combines it with tensors on its own",
            "register it as a buffer or a parameter, or move it where it is used",
            partial(rewrite, facts, attribute, uses),
        )


def _is_from_itself(store: ast.Attribute) -> bool:
    nodes = variables.sources(tree.value_of(store) or store)
    is_later = scope_of(store).name != "__init__"
    return is_later and any(own_name(node) == store.attr for node in nodes)


def _tensors(facts: Facts, store: ast.Attribute) -> list[Value]:
    leaves = [leaf for value in facts.values.of(store) for leaf in facts.contents.leaves(value)]
    if isinstance(tree.value_of(store), ast.Name) and is_used_as_matrix(
        store.attr, getattr(scope_of(store).owner, "text", "")
    ):
        leaves += [
            v
            for leaf in leaves
            if leaf.kind is Kind.UNKNOWN
            for v in facts.usage.from_callers(leaf)
        ]
    is_held = any(value.is_container for value in facts.values.of(store))
    numbers = {leaf.node for leaf in leaves if leaf.kind is Kind.CONSTANT}  # `float | Tensor`
    return [
        leaf
        for leaf in leaves
        if (leaf.kind is Kind.TENSOR or (leaf.kind is Kind.BUFFER and is_held))
        and leaf.node not in numbers
        and not (
            is_held
            and facts.reach.runs_nearby(leaf.node)
            and facts.devices.is_on_replica(leaf.node)
        )
        and not tensors.is_cpu_scalar(facts, leaf)
    ]


def _tensor_uses(facts: Facts, read: ast.Attribute, stores: list[ast.Attribute]) -> list[ast.expr]:
    values = [value for store in stores for value in facts.values.of(store)]
    if any(value.is_container for value in values) and not has(values, Kind.TENSOR):
        return (
            [read, *facts.ownership.taken_from(read)]
            if tree.call_taking(read)
            else facts.ownership.taken_from(read)
        )
    outer = tree.parent(read)
    is_element = isinstance(outer, ast.Subscript) and only(
        facts.values.of(outer.slice), Kind.CONSTANT
    )
    is_element = is_element or tree.field_of(read) == "iter"
    return [] if is_element and all(tensors.is_cpu_vector(facts, v) for v in values) else [read]


def _is_set_before(store: ast.Attribute, read: ast.Attribute) -> bool:
    is_before = scope_of(store) is scope_of(read) and tree.end(
        tree.statement_of(store)
    ) < tree.start(read)
    return is_before and tree.runs_whenever(store, read)


def _is_moved_by(facts: Facts, store: ast.Attribute) -> bool:
    """Whether the replica gives the attribute a tensor on its own device."""
    made = [tree.value_of(store) or store, *(value.node for value in facts.values.of(store))]
    calls = [n for node in made for n in variables.sources(node) if isinstance(n, ast.Call)]
    is_moved = any(
        facts.devices.is_move(call) or any("device" in code(a) for a in tree.arguments(call))
        for call in calls
    )
    return is_moved and facts.reach.runs_nearby(store)


def rewrite(facts: Facts, attribute: Attribute, uses: dict[ast.expr, list[Encounter]]) -> Fix:
    made = [leaf for store in attribute.stores for leaf in _tensors(facts, store)]
    sources = tensors.origins(facts, made)
    marks = [tree.attribute_on(node) for node in attribute.mentions]
    is_marked = any(
        mark
        and mark.attr.startswith("requires_grad")
        and "False" not in code(tree.statement_of(mark))
        for mark in marks
    )
    if is_marked or tensors.needs_gradients(facts, sources):
        raise Decline("it requires gradients, so it may be trained apart from the parameters")
    if has(made, Kind.BUFFER):
        raise Decline("it holds buffers, which must be read from the module each time")
    if any(isinstance(leaf.node, ast.arg) for leaf in made):
        raise Decline("it is the caller's tensor, which may be a parameter or belong to one batch")
    if any(tensors.is_changed_in_place(node) for node in uses):
        raise Decline("the model changes it in place while it runs")
    asked = [tree.attribute_on(each.node) for found in uses.values() for each in found]
    if any(a and a.attr == "device" and isinstance(tree.parent(a), ast.Compare) for a in asked):
        raise Decline("the model compares its device with another")
    if suits_a_buffer(facts, attribute, uses, sources):
        with suppress(Decline):
            changes = [_register(facts, attribute, store) for store in attribute.stores]
            return Fix(f"register `{attribute.name}` as a buffer", tuple(changes))
    meetings = [each for found in uses.values() for each in found if each.outcome is Outcome.MEETS]
    leaves = [
        leaf
        for s in attribute.stores
        for v in facts.values.of(s)
        for leaf in facts.contents.leaves(v)
    ]
    given = [value for leaf in leaves for value in facts.usage.from_callers(leaf)]
    if not all(value.kind in TENSORS or value.is_none for value in given):
        raise Decline("it is not always a tensor")
    is_placed = any(tensors.is_placed(facts, leaf) for leaf in made)
    if is_placed and any(isinstance(tree.parent(each.node), ast.Subscript) for each in meetings):
        raise Decline("a buffer would change other uses, and its index may be on the host")
    moves = tuple(
        _move(facts, each, use) for use, found in uses.items() for each in found if each in meetings
    )
    return Fix(f"move `{attribute.name}` where it is used", moves)


def suits_a_buffer(
    facts: Facts, attribute: Attribute, uses: dict[ast.expr, list[Encounter]], sources: set[ast.AST]
) -> bool:
    reach, cls = facts.reach, attribute.cls
    for store in attribute.stores:
        value = tree.value_of(store)
        is_simple = (
            tree.parent(store) is tree.statement_of(store)
            and value
            and len(tree.targets_of(value)) == 1
        )
        is_tensor = all(v.kind is Kind.TENSOR or v.is_none for v in facts.values.of(store))
        is_early = reach.is_constructor(scope_of(store))
        if not (is_simple and is_tensor and is_early and scope_of(store).owner is cls):
            return False
    if (
        attribute.class_bindings
        or attribute.by_string
        or any(facts.usage.outside(cls, attribute.name))
    ):
        return False
    later = [read for read in attribute.reads if not _is_before_any_move(facts, read)]
    encounters = [each for read in later for each in uses.get(read) or facts.flow.follow(read)]
    meetings = [each for each in encounters if each.outcome is Outcome.MEETS]
    around = sources.union(*(variables.sources(tree.statement_of(each.node)) for each in meetings))
    return not (
        any(each.outcome is Outcome.OTHER for each in encounters)
        or any(_mixes_with_host(facts, each) for each in encounters)
        or any(_is_moved_afterwards(facts, each.node) for each in meetings)
        or any(_CHOSEN_DTYPE.search(tree.last_name(node)) for node in around)
        or any(tree.last_name(node) == "dtype" for node in around - sources)
        or any(map(_is_beyond_half, sources))
        or may_be_built_on_meta(facts, attribute)
    )


def _is_beyond_half(node: ast.AST) -> bool:
    size = (
        abs(node.value) if isinstance(node, ast.Constant) and isinstance(node.value, float) else 1
    )
    return size > 65504 or 0 < size < 1e-4


def _is_before_any_move(facts: Facts, read: ast.Attribute) -> bool:
    scope = scope_of(read)
    moves = [call for call in scope.index.calls if own_name(call.func) in ("to", "cuda")]
    return facts.reach.is_constructor(scope) and all(
        tree.start(m) > tree.start(read) for m in moves
    )


def _is_moved_afterwards(facts: Facts, node: ast.expr) -> bool:
    """Then the input may arrive on the host and meet the tensor there."""
    moves = [call for call in scope_of(node).index.calls if facts.devices.is_move(call)]
    result = tree.call_taking(node) or tree.parent(node)
    onward = facts.flow.follow(result) if isinstance(result, ast.expr) else []
    return any(node in variables.sources(call.func) for call in moves) or any(
        each.outcome is Outcome.MOVED for each in onward
    )


def _mixes_with_host(facts: Facts, meeting: Encounter) -> bool:
    """Whether another plain tensor joins this one before they meet the input."""
    nodes = variables.sources(meeting.node)
    plain = {own_name(n) for n in nodes if own_name(n) and has(facts.values.of(n), Kind.TENSOR)}
    made = [n for n in nodes if isinstance(n, ast.Call) and facts.devices.makes_host_tensor(n)]
    return len(plain) > 1 or bool(made)


def may_be_built_on_meta(facts: Facts, attribute: Attribute) -> bool:
    """`from_pretrained` fills only what a checkpoint holds, in this class or one beside it."""
    classes = [attribute.cls, *(block.cls for block in facts.file.blocks if block.cls)]
    return any(
        facts.classes.method(cls, "from_pretrained")
        or any(
            re.search(r"PreTrained|ModelMixin", base) for base in facts.classes.outside_bases(cls)
        )
        for cls in classes
    )


def _register(facts: Facts, attribute: Attribute, store: ast.Attribute) -> Edit:
    check_can_register(facts, store)
    value = tree.value_of(store)
    assert value
    name = mangled(attribute.name, attribute.cls)
    call = f"{code(store.value)}.register_buffer"
    return edits.replace_with_call(
        tree.statement_of(store), call, [f'"{name}"', value, "persistent=False"]
    )


def _move(facts: Facts, meeting: Encounter, use: ast.expr) -> Edit:
    """Move the tensor itself, or else the result of the host arithmetic that it goes through."""
    is_direct = scope_of(use) is scope_of(meeting.node) and tree.is_inside(use, meeting.node)
    is_combined = any(isinstance(node, ast.BinOp) for node in ast.walk(meeting.node))
    node = (
        use if is_direct and is_combined and not _mixes_with_host(facts, meeting) else meeting.node
    )
    if file_of(node) is not facts.file:
        raise Decline(f"it meets the input at {where(node)}, in another file")
    partner = facts.devices.plain_name_in(meeting.partner) if meeting.partner else None
    if not partner or (
        not tree.is_load(node) and not isinstance(node, ast.Call | ast.BinOp | ast.UnaryOp)
    ):
        raise Decline(
            f"a buffer would change other uses, and {where(node)} names no tensor to follow"
        )
    is_atom = isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript)
    return edits.replace(node, ("_0_" if is_atom else "(_0_)") + f".to({partner}.device)", node)


RULE = Rule(__name__, __doc__, check_attribute=check)
