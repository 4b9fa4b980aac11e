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
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from dpfix.analysis import tensors, tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.contents import addition
from dpfix.analysis.facts import Facts
from dpfix.analysis.flow import Outcome
from dpfix.analysis.scopes import code, own_name, scope_of
from dpfix.analysis.screen import is_used_as_matrix
from dpfix.analysis.value import Kind, Value, has, only
from dpfix.findings import Fix
from dpfix.rewriting.buffering import register_as_buffer, suits_a_buffer
from dpfix.rewriting.edits import Decline
from dpfix.rewriting.moving import Encounters, move_where_used
from dpfix.transforms.rule import Hazard, Rule


def check(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    stores = [store for store in attribute.final_stores if _tensors(facts, store)]
    stores = [s for s in stores if not _is_from_itself(s) and not facts.reach.runs(s)]
    if not stores or attribute.is_managed or attribute.registrations:
        return
    values = facts.values.of_all(attribute.stores)
    if has(values, Kind.BUFFER) or any(tensors.converted_parameter(facts, v.node) for v in values):
        return
    made = [leaf for store in stores for leaf in _tensors(facts, store)]
    if has(values, Kind.PARAMETER) and all(tensors.is_placeholder(leaf.node) for leaf in made):
        return
    if _is_always_a_parameter(facts, attribute):
        return
    if any(_is_moved_by(facts, store) for store in attribute.stores):
        return
    if any(addition(read) and facts.reach.runs_nearby(read) for read in attribute.reads):
        return  # A cache that replicas fill is shared state.
    is_replaced = [store for store in attribute.stores if facts.reach.runs_nearby(store)]
    uses = {
        node: facts.flow.follow(node)
        for read in facts.reach.all_reads(attribute)
        if not any(_is_set_before(facts, store, read) for store in is_replaced)
        for node in _tensor_uses(facts, read, stores)
    }
    meets = any(each.outcome is Outcome.MEETS for found in uses.values() for each in found)
    if meets and not all(only(facts.usage.from_callers(leaf), Kind.PARAMETER) for leaf in made):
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
    values = facts.values.of(store)
    leaves = facts.contents.all_leaves(values)
    if _is_given_matrix(store):
        unknown = [leaf for leaf in leaves if leaf.kind is Kind.UNKNOWN]
        leaves += [given for leaf in unknown for given in facts.usage.from_callers(leaf)]
    is_held = any(value.is_container for value in values)
    numbers = {leaf.node for leaf in leaves if leaf.kind is Kind.CONSTANT}  # `float | Tensor`
    return [leaf for leaf in leaves if leaf.node not in numbers and _stays(facts, leaf, is_held)]


def _is_given_matrix(store: ast.Attribute) -> bool:
    if not isinstance(tree.value_of(store), ast.Name):
        return False
    return is_used_as_matrix(store.attr, getattr(scope_of(store).owner, "text", ""))


def _stays(facts: Facts, leaf: Value, is_held: bool) -> bool:
    """Whether it is a tensor that is left on one device. In a container, so is a buffer."""
    if not (leaf.kind is Kind.TENSOR or (leaf.kind is Kind.BUFFER and is_held)):
        return False
    if is_held and facts.reach.runs_nearby(leaf.node) and facts.devices.is_on_replica(leaf.node):
        return False
    return not tensors.is_cpu_scalar(facts, leaf)


def _tensor_uses(facts: Facts, read: ast.Attribute, stores: list[ast.Attribute]) -> list[ast.expr]:
    values = facts.values.of_all(stores)
    if any(value.is_container for value in values) and not has(values, Kind.TENSOR):
        elements = facts.ownership.taken_from(read)
        return [read, *elements] if tree.call_taking(read) else elements
    if _is_element_taken(facts, read) and all(tensors.is_cpu_vector(facts, v) for v in values):
        return []
    return [read]


def _is_element_taken(facts: Facts, read: ast.Attribute) -> bool:
    outer = tree.parent(read)
    if isinstance(outer, ast.Subscript):
        is_number = only(facts.values.of(outer.slice), Kind.CONSTANT, Kind.UNKNOWN)
        is_simple = isinstance(
            outer.slice, ast.Name | ast.Constant | ast.Attribute
        ) and not tree.is_none(outer.slice)
        return is_number and is_simple and not facts.devices.is_on_replica(outer.slice)
    return tree.field_of(read) == "iter"


def _is_set_before(facts: Facts, store: ast.Attribute, read: ast.Attribute) -> bool:
    """Whether a read sees what the replica stored: for certain, or as a placeholder suggests."""
    is_beside = scope_of(store) is scope_of(read)
    is_above = tree.end(tree.statement_of(store)) < tree.start(read)
    if is_beside and (not is_above or tree.runs_whenever(store, read)):
        return is_above
    value = tree.value_of(store)
    return bool(value and not _is_from_itself(store) and facts.devices.is_on_replica(value))


def _is_always_a_parameter(facts: Facts, attribute: Attribute) -> bool:
    """Once the constructor has registered it, assigning a plain tensor raises."""
    first = [store for store in attribute.final_stores if scope_of(store).name == "__init__"]
    values = facts.values.of_all(first)
    return only(values, Kind.PARAMETER) and variables.is_always_set(first, None)


def _is_moved_by(facts: Facts, store: ast.Attribute) -> bool:
    """Whether the replica gives the attribute a tensor on its own device."""
    made = [tree.value_of(store) or store, *(value.node for value in facts.values.of(store))]
    calls = [n for node in made for n in variables.sources(node) if isinstance(n, ast.Call)]
    is_moved = any(
        facts.devices.is_move(call) or any("device" in code(a) for a in tree.arguments(call))
        for call in calls
    )
    return is_moved and facts.reach.runs_nearby(store)


def rewrite(facts: Facts, attribute: Attribute, uses: Encounters) -> Fix:
    made = [leaf for store in attribute.stores for leaf in _tensors(facts, store)]
    sources = tensors.origins(facts, made)
    is_marked = any(map(_is_marked_for_gradients, attribute.mentions))
    if is_marked or tensors.needs_gradients(facts, sources):
        raise Decline("it requires gradients, so it may be trained apart from the parameters")
    if has(made, Kind.BUFFER):
        raise Decline("it holds buffers, which must be read from the module each time")
    if any(isinstance(leaf.node, ast.arg) for leaf in made):
        raise Decline("it is the caller's tensor, which may be a parameter or belong to one batch")
    if any(tensors.is_changed_in_place(node) for node in uses):
        raise Decline("the model changes it in place while it runs")
    if any(_is_device_compared(each.node) for found in uses.values() for each in found):
        raise Decline("the model compares its device with another")
    if suits_a_buffer(facts, attribute, uses, sources):
        with suppress(Decline):
            return register_as_buffer(facts, attribute)
    return move_where_used(facts, attribute, uses, made)


def _is_marked_for_gradients(mention: ast.AST) -> bool:
    mark = tree.attribute_on(mention)
    if not (mark and mark.attr.startswith("requires_grad")):
        return False
    return "False" not in code(tree.statement_of(mark))


def _is_device_compared(node: ast.expr) -> bool:
    asked = tree.attribute_on(node)
    return bool(asked and asked.attr == "device" and isinstance(tree.parent(asked), ast.Compare))


RULE = Rule(__name__, __doc__, check_attribute=check)
