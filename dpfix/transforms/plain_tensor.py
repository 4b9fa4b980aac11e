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
also used on the host, has a chosen float dtype, is assigned again later, or the model may be built
on the meta device by `from_pretrained`.

It declines a tensor that requires gradients or that `forward` changes in place. One that is moved
where it is used, and a CPU tensor without dimensions, are not reported.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import partial

from dpfix.analysis import tensors, tree, variables
from dpfix.analysis.attributes import Attribute, survivors
from dpfix.analysis.contents import addition
from dpfix.analysis.devices import Encounter, Outcome
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import code, file_of, own_name, scope_of
from dpfix.analysis.spelling import mangled
from dpfix.analysis.value import Kind, Value, has
from dpfix.findings import Edit, Fix
from dpfix.rewriting import edits
from dpfix.rewriting.edits import Decline, where
from dpfix.rewriting.registering import precedes_super_init
from dpfix.transforms.rule import Hazard, Rule

_CHOSEN_DTYPE = re.compile(r"float64|double|Double|from_numpy|complex")


def check(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    stores = [store for store in survivors(attribute.own_stores) if _tensors(facts, store)]
    stores = [s for s in stores if not _is_from_itself(s) and not facts.reach.runs_nearby(s)]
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
        node: facts.devices.follow(node)
        for read in facts.reach.reads(attribute)
        if not any(_is_set_before(store, read) for store in is_replaced)
        for node in _tensor_uses(facts, read)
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
    numbers = {leaf.node for leaf in leaves if leaf.kind is Kind.CONSTANT}  # `float | Tensor`
    return [
        leaf
        for leaf in leaves
        if leaf.kind is Kind.TENSOR
        and leaf.node not in numbers
        and not tensors.is_cpu_scalar(facts, leaf)
    ]


def _tensor_uses(facts: Facts, read: ast.Attribute) -> list[ast.expr]:
    values = facts.values.of(read)
    if any(value.is_container for value in values) and not has(values, Kind.TENSOR):
        return facts.ownership.taken_from(read)
    return [read]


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
    sources = {node for leaf in made for node in variables.sources(leaf.node)}
    text = "\n".join(code(leaf.node) for leaf in made)
    text += "".join(f"\n{code(tree.statement_of(node))}" for node in attribute.mentions)
    is_derived = any(
        has(facts.values.of(node), Kind.PARAMETER) and not tree.attribute_on(node)
        for node in sources
        if isinstance(node, ast.Attribute | ast.Call)
    )
    if is_derived or re.search(r"requires_grad(_\((?!False)|\s*=\s*(?!False|\s))", text):
        raise Decline("it requires gradients, so it may be trained apart from the parameters")
    if any(isinstance(leaf.node, ast.arg) for leaf in made):
        raise Decline("it is the caller's tensor, which may be a parameter or belong to one batch")
    if any(_is_changed_in_place(node) for node in uses):
        raise Decline("the model changes it in place while it runs")
    if suits_a_buffer(facts, attribute, uses, sources):
        changes = [_register(attribute, store) for store in attribute.stores]
        return Fix(f"register `{attribute.name}` as a buffer", tuple(changes))
    meetings = [each for found in uses.values() for each in found if each.outcome is Outcome.MEETS]
    moves = tuple(_move(facts, meeting) for meeting in meetings)
    return Fix(f"move `{attribute.name}` where it is used", moves)


def _is_changed_in_place(node: ast.expr) -> bool:
    outer = tree.parent(node)
    while isinstance(outer, ast.Subscript | ast.Attribute) and outer.value is node:
        if isinstance(outer, ast.Attribute) and outer.attr.endswith("_"):
            return True
        node, outer = outer, tree.parent(outer)
    return tree.is_store(node)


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
        is_early = reach.is_constructor(scope_of(store)) and not precedes_super_init(store)
        if not (is_simple and is_tensor and is_early and scope_of(store).owner is cls):
            return False
        if edits.has_comment(tree.statement_of(store)) and value and not edits.has_comment(value):
            return False
    if (
        attribute.class_bindings
        or attribute.by_string
        or any(facts.usage.outside(cls, attribute.name))
    ):
        return False
    later = [read for read in attribute.reads if not reach.is_constructor(scope_of(read))]
    encounters = [each for read in later for each in uses.get(read) or facts.devices.follow(read)]
    if any(each.outcome is Outcome.OTHER for each in encounters):
        return False
    if any(each.outcome is Outcome.MEETS and _mixes_with_host(facts, each) for each in encounters):
        return False
    if any(
        _is_moved_afterwards(facts, each.node)
        for each in encounters
        if each.outcome is Outcome.MEETS
    ):
        return False
    if any(_CHOSEN_DTYPE.search(tree.last_name(node)) for node in sources):
        return False
    return not may_be_built_on_meta(facts, attribute)


def _is_moved_afterwards(facts: Facts, node: ast.expr) -> bool:
    """Then the input may arrive on the host and meet the tensor there."""
    moves = [call for call in scope_of(node).index.calls if facts.devices.is_move(call)]
    return any(node in variables.sources(call.func) for call in moves)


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


def _register(attribute: Attribute, store: ast.Attribute) -> Edit:
    value = tree.value_of(store)
    assert value
    name = mangled(attribute.name, attribute.cls)
    template = f'{code(store.value)}.register_buffer("{name}", _0_, persistent=False)'
    return edits.replace_statement(tree.statement_of(store), template, value)


def _move(facts: Facts, meeting: Encounter) -> Edit:
    node = meeting.node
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
