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
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    Attribute,
    How,
    Kind,
    Path,
    Place,
    Search,
    Use,
    Value,
    has,
    only,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import in_init, in_same_scope, own_name, scope_of
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Form, account, needed, where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import moving, per_replica
from dpfix.transforms.shared.conversions import is_converted_parameter

_COPY = "a replica's own copy"


class Plain(NamedTuple):
    attribute: Attribute
    stores: list[ast.Attribute]
    uses: list[Use]
    """On replicas, of the tensor and of what is computed from it."""


def check(facts: Facts) -> Iterator[Hazard]:
    for attribute in facts.assigned_attributes():
        plain = _plain(facts, attribute)
        if plain and any(use.how is How.MEET for use in plain.uses):
            yield Hazard(
                plain.stores,
                f"`{attribute.name}` is a plain tensor, which stays on one device "
                "while each replica combines it with tensors on its own",
                "register it as a buffer or a parameter, or move it where it is used",
                # One on the host fails on a single GPU too, which only a move mends.
                [MOVE] if _is_on_host(facts, plain) else [MOVE, PER_REPLICA],
                plain,
            )


def _plain(facts: Facts, attribute: Attribute) -> Plain | None:
    paths = {s: _tensor_paths(facts, attribute, s) for s in facts.final_stores(attribute)}
    stores = [s for s in paths if paths[s] and not _is_from_itself(s) and not facts.runs(s)]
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


def _tensor_paths(facts: Facts, attribute: Attribute, store: ast.Attribute) -> list[Path]:
    """Where a stored value has plain tensors. In a container, a buffer is one too."""
    found = []
    for leaf, path in facts.leaves(facts.values(store)):
        if leaf.kind is Kind.UNKNOWN or (leaf.is_argument and leaf.kind is Kind.TENSOR):
            found += [path + inner for inner in _given_tensors(facts, attribute, leaf, path)]
        elif leaf.kind is Kind.TENSOR or (leaf.kind is Kind.BUFFER and path):
            is_fresh = (
                path and facts.runs(leaf.node, Search.NEAR) and facts.is_on_replica(leaf.node)
            )
            if not (is_fresh or facts.is_host_scalar(leaf.node)):
                found.append(path)
    return list(dict.fromkeys(found))


def _given_tensors(facts: Facts, attribute: Attribute, leaf: Value, path: Path) -> list[Path]:
    """Something from outside is a tensor if its callers or its uses show that."""
    if (leaf.whole and not leaf.is_argument) or not isinstance(leaf.node, ast.arg | ast.Call):
        return []
    uses = [use for read in facts.reads(attribute, Search.NEAR) for use in facts.follow(read, path)]
    if not any(u.how in (How.OPERAND, How.INDEX) and facts.runs(u.at, Search.NEAR) for u in uses):
        return []
    given = {value: inner for value, inner in facts.leaves(facts.given(leaf)) if not value.is_none}
    tensors = [value for value in given if value.kind is Kind.TENSOR]
    if passed := [v for v in tensors if not v.is_argument and not facts.is_host_scalar(v.node)]:
        return [given[value] for value in passed]
    is_open = has(given, Kind.UNKNOWN) or any(value.is_argument for value in tensors)
    is_declared = leaf.kind is Kind.TENSOR and only(facts.values(leaf.node), Kind.TENSOR)
    is_shown = is_declared or any(u.how is How.OPERAND and _is_matrix(facts, u) for u in uses)
    return [()] if is_open and is_shown and not has(given, Kind.PARAMETER) else []


def _is_matrix(facts: Facts, use: Use) -> bool:
    call = facts.library_call(use.at)
    is_paired = call and call.tensors > 1 and facts.shows_a_tensor(use.node)
    return use.name in ("MatMult", "einsum") or bool(is_paired)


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
    is_later = any(has(facts.values(w.node), Kind.PARAMETER) for w in writes if w.node not in first)
    is_empty = all(ast.unparse(v.node).endswith(("(0)", "([])", "()")) for v in values)
    return only(values, Kind.PARAMETER) or (is_later and is_empty)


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
    return facts.is_on_replica(store) and (is_moved or not _is_from_itself(store))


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
    journey = moving.Journey(plain.attribute.name, plain.uses, _is_on_host(facts, plain))
    return moving.MOVE.plan(facts, journey)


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


PER_REPLICA = Form(_COPY, _move_on_replicas)
MOVE = Form("a move", _move_where_used)
RULE = Rule(__name__, __doc__, check)
