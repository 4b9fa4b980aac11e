"""A stored tensor that is neither parameter nor buffer, and that `forward` combines with inputs.

Neither `.to()` nor replication moves it, so on all but one device the two do not meet. It may be
an attribute, a global, a class attribute or part of a helper object, and come from anywhere.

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
        self.mean = torch.tensor([0.5, 0.4, 0.4, 0.3])

    def forward(self, x):
        return x - self.mean.to(x.device)
```

If the operation worked before, both operands were on one device, so the move changes nothing. It
is guarded where an operand may be no tensor, or a scalar on the host. dpfix writes no buffer: that
would follow `.half()`, be saved by TorchScript and show up in `buffers()`.

Where no move fits, `@_per_replica("mean", convert=_move)` gives each replica a copy on its device.
That includes a project which calls `torch.jit.trace`, since a trace freezes the device of a move.
If you trace the model elsewhere, trace it on the device where the trace will run.

It declines a tensor that `forward` changes in place or also needs on the host. One that is moved
where it is used, and a CPU tensor without dimensions, are not reported.
"""

import ast
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dpfix.analysis.model.anchors import WEIGHTS
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    Attribute,
    How,
    Kind,
    Place,
    Search,
    Use,
    has,
    only,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import function_of, in_init, in_same_scope, own_name, scope_of
from dpfix.editing import operations as op
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Form, account, change, needed, require, where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import moving, per_replica
from dpfix.transforms.shared.conversions import is_converted_parameter
from dpfix.transforms.shared.stored_tensors import is_handed_over, journey_of, paths_to_tensors

_COPY = "a replica's own copy"


class Plain(NamedTuple):
    attribute: Attribute
    stores: list[ast.Attribute]
    uses: list[Use]
    """On replicas, of the tensor and of what is computed from it."""


def check(facts: Facts) -> Iterator[Hazard]:
    for attribute in facts.assigned_attributes():
        plain = _plain(facts, attribute)
        if plain and (met := _first_meeting(facts, plain.uses)):
            # One on the host fails on a single GPU too, which only a move mends.
            is_on_host = _is_on_host(facts, plain) or any(map(facts.is_stale_cache, plain.stores))
            forms = [MOVE] if is_on_host else [MOVE, MOVE_FIRST, PER_REPLICA]
            yield _hazard(facts, attribute.name, plain.stores, met, forms, plain)
    for slot in facts.tensor_slots(facts.module):
        journey = journey_of(facts, slot)
        if met := _first_meeting(facts, journey.uses):
            yield _hazard(facts, slot.name, slot.stores, met, [moving.MOVE], journey)


def _first_meeting(facts: Facts, uses: list[Use]) -> Use | None:
    handed = (use for use in uses if is_handed_over(facts, use) and _is_on_a_gpu(facts, use))
    return next((use for use in uses if use.how is How.MEET), None) or next(handed, None)


def _is_on_a_gpu(facts: Facts, use: Use) -> bool:
    """Code out of sight may want a tensor on the host, but none on another replica's GPU."""
    nodes = [use.node, *(value.node for value in facts.origins(use.node))]
    for call in use.calls[:1]:  # A child's `forward` does not show what it was given.
        bound = [each.bind(call) for each in facts.callees(call) if each]
        taken = {value.node for value in facts.values(use.node)}
        nodes += [given for each in bound for name, given in each.items() if name in taken]
    return any(facts.places(node) == (Place.FIXED,) for node in nodes)


def _hazard(
    facts: Facts,
    name: str,
    stores: Sequence[ast.AST],
    met: Use,
    forms: list[Form[Any]],
    subject: object,
) -> Hazard:
    message = (
        f"`{name}` is a plain tensor, which stays on one device "
        "while each replica combines it with tensors on its own"
    )
    return Hazard(stores, message, moving.advice(facts, met), forms, subject)


def _plain(facts: Facts, attribute: Attribute) -> Plain | None:
    paths = {s: paths_to_tensors(facts, attribute, s) for s in facts.final_stores(attribute)}
    stores = [s for s in paths if paths[s] and not (_is_from_itself(s) or _is_in_setter(s))]
    stores = [store for store in stores if facts.is_stale_cache(store) or not facts.runs(store)]
    if not stores or facts.is_managed(attribute) or _is_registered(facts, attribute):
        return None
    if set(facts.is_built_on_replicas(attribute.cls)) == {True}:
        return None  # Such a module has its tensors there.
    values = [value for store in stores for value in facts.values(store)]
    changes = [use.at for v in values if v.kind in CONTAINERS for use in facts.changes(v)]
    if any(isinstance(n, ast.Call | ast.Subscript) and facts.runs(n, Search.NEAR) for n in changes):
        return None  # A cache that replicas fill is shared state.
    is_fixed = any(facts.places(store) != (Place.HOST,) for store in stores)
    uses = [
        use
        for read in facts.replica_reads(attribute)
        if not _is_replaced_first(facts, attribute, read)
        for path in dict.fromkeys(path for store in stores for path in paths[store])
        for use in facts.journey(read, path, is_fixed=is_fixed)
    ]
    return Plain(attribute, stores, list(dict.fromkeys(uses)))


def _is_in_setter(store: ast.AST) -> bool:
    """A setter replaces whatever the attribute is, which may be a parameter."""
    function = function_of(store)
    return function is not None and function.is_marked("setter")


def _is_from_itself(store: ast.AST) -> bool:
    nodes = variables.sources(syntax.value_of(store) or store)
    return not in_init(store) and syntax.last_name(store) in map(own_name, nodes)


def _is_registered(facts: Facts, attribute: Attribute) -> bool:
    """Once an attribute is a parameter or a buffer, no assignment makes it a plain tensor."""
    writes = facts.writes(attribute, Search.NEAR)
    if any(w.how is How.REGISTER or has(facts.values(w.node), Kind.BUFFER) for w in writes):
        return True
    if any(is_converted_parameter(facts, store) for store in facts.own_stores(attribute)):
        return True  # That is for `moved-parameter`.
    first = list(filter(in_init, facts.final_stores(attribute)))
    values = [value for store in first for value in facts.values(store)]
    later = [
        w.node for w in writes if w.node not in first and has(facts.values(w.node), Kind.PARAMETER)
    ]
    is_set_up = any(variables.is_inevitable(n) and facts.is_constructor(scope_of(n)) for n in later)
    is_empty = all(_is_placeholder(value.node) for value in values)
    return only(values, Kind.PARAMETER) or is_set_up or (bool(later) and is_empty)


def _is_placeholder(made: ast.AST) -> bool:
    """`torch.Tensor()`, `torch.empty(0)` or `torch.tensor([])`."""
    match made:
        case ast.Call(args=[] | [ast.Constant(0)] | [ast.List([])]):
            return True
    return False


def _is_replaced_first(facts: Facts, attribute: Attribute, read: ast.AST) -> bool:
    """Whether a read sees what the replica itself has stored, and so is on its device."""
    writes = facts.writes(attribute, Search.NEAR)
    stores = [w.node for w in writes if w.how is How.ASSIGN and facts.runs(w.node, Search.NEAR)]
    if own_name(read) and None not in variables.stores_seen_by(read):
        return bool(stores)
    earlier = [s for s in stores if not in_same_scope(s, read) or syntax.is_before(s, read)]
    return any(_is_put_on_replica(facts, store) for store in earlier)


def _is_put_on_replica(facts: Facts, store: ast.AST) -> bool:
    """A value computed from the old one is there only if it was moved."""
    calls = map(facts.library_call, variables.sources(syntax.value_of(store) or store))
    is_moved = any(call and call.is_move and call.first is How.MOVE for call in calls)
    is_fresh = not _is_from_itself(store) and not facts.is_stale_cache(store)
    return facts.is_on_replica(store) and (is_moved or is_fresh)


def _places(facts: Facts, plain: Plain) -> set[Place]:
    """Where the tensors are that the attribute is ever given."""
    writes = [a.value for a in facts.certain.accesses(plain.attribute, Search.PROJECT) if a.value]
    leaves = facts.leaves(value for write in writes for value in facts.values(write))
    made = [g.node for leaf, _ in leaves for g in facts.given(leaf) if g.kind is not Kind.CONSTANT]
    return {place for node in made for place in facts.places(node) or [Place.UNKNOWN]}


def _is_on_host(facts: Facts, plain: Plain) -> bool:
    """Whether the tensor is made on the host, and no code may put it anywhere else."""
    if _places(facts, plain) != {Place.HOST} or facts.may_default_to_gpu:
        return False

    listings = [
        a for a in facts.certain.accesses(plain.attribute, Search.PROJECT) if a.how is How.ESCAPE
    ]
    return not any(
        each.receiver and scope_of(each.node).calls_named("setattr") for each in listings
    )


def _move_where_used(facts: Facts, plain: Plain) -> Fix:
    uses = map(facts.use_at, facts.reads(plain.attribute))
    is_moved = any((use.how, use.name) == (How.MUTATE, "data") for use in uses)  # By `t.data = ...`
    is_on_host = _is_on_host(facts, plain) and not is_moved
    journey = moving.Journey(plain.attribute.name, plain.uses, is_on_host)
    return moving.MOVE.plan(facts, journey)


def _move_first(facts: Facts, plain: Plain) -> Fix:
    """A tensor that is always on the GPU meets the replica's only if the weights are there too."""
    sure, edits = facts.certain, []
    require(not facts.is_traced, "the project traces a model, which would freeze a move's device")
    for write in sure.writes(plain.attribute):
        made = syntax.value_of(write.node)
        while made and (call := facts.library_call(made)) and call.last == "Variable":
            made = call.operands[0]
        require(
            made and _is_on_current_gpu(facts, made), f"{where(write.node)} may put it anywhere"
        )
    for partner in (each for use in plain.uses for each in facts.partners(use)):
        calls = filter(None, map(facts.library_call, variables.sources(partner)))
        require(not any(call.is_move for call in calls), f"{where(partner)} moves what it meets")
    for read in facts.replica_reads(plain.attribute):
        weights = own_name(read) and sure.name_beside(read, WEIGHTS)
        tensor = needed(weights, "no input is sure to be beside the weights")
        edits.append(change(facts, read, op.CallMethod("to", f"{tensor}.device")))
    return Fix(f"move `{plain.attribute.name}` to the replica's device", tuple(edits))


def _is_on_current_gpu(facts: Facts, node: ast.expr) -> bool:
    """`t.cuda()`, or arithmetic with it."""
    if isinstance(node, ast.BinOp):
        return any(_is_on_current_gpu(facts, side) for side in (node.left, node.right))
    is_moved = isinstance(node, ast.Call) and syntax.last_name(node) == "cuda" and not node.args
    return is_moved and facts.certain.is_tensor(node)


def _move_on_replicas(facts: Facts, plain: Plain) -> Fix:
    """Tensors that are combined with each other must all move, or none."""
    group, edits = [plain], list[Edit]()
    for each in group:
        per_replica.check_is_copied(
            facts, [v for store in each.stores for v in facts.values(store)]
        )
        account(per_replica.container_uses(facts, each.attribute), per_replica.READS_A_COPY, _COPY)
        # Code out of sight may need what is on the host to stay there.
        needs_host = (
            {How.TO_HOST, How.ESCAPE} if Place.HOST in _places(facts, each) else {How.TO_HOST}
        )
        account(each.uses, per_replica.READS_A_COPY - needs_host, _COPY)
        edits += per_replica.decorate(facts, each.attribute, "_move")
        for use in (use for use in each.uses if use.how is How.MIX):
            reason = f"{where(use.node)} also combines it with a tensor that would not move"
            for other in (a for n in facts.companions(use) for a in facts.attributes_behind(n)):
                mixed = needed(
                    other and _plain(facts, plain.attribute._replace(name=other.name)), reason
                )
                if mixed not in group:
                    group.append(mixed)
    return Fix(f"give each replica `{plain.attribute.name}` on its own device", tuple(edits))


PER_REPLICA = Form(_COPY, _move_on_replicas, is_inert=True)
MOVE = Form("a move", _move_where_used, is_inert=True)
MOVE_FIRST = Form(
    "a move",
    _move_first,
    lambda facts, plain: plain.uses,
    keeps={How.MEET, How.INSPECT, How.ITERATE},
)
RULE = Rule(__name__, __doc__, check)
