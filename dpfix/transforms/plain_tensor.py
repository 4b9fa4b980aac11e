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
from typing import NamedTuple

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    Access,
    Attribute,
    How,
    Inside,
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
from dpfix.analysis.project.scopes import own_name, scope_of
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Form, account, require, where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import moving, per_replica
from dpfix.transforms.shared.conversions import is_converted_parameter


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
    paths = {
        store: _tensor_paths(facts, attribute, store) for store in facts.final_stores(attribute)
    }
    stores = [s for s in paths if paths[s] and not _is_from_itself(s) and not facts.runs(s)]
    if not stores or facts.is_managed(attribute) or _is_registered(facts, attribute):
        return None
    constructions = (
        [use.at for use, _ in facts.calls(scope_of(stores[0]), Search.PROJECT)]
        if scope_of(stores[0]).name == "__init__"
        else []
    )  # type: ignore[arg-type]
    if constructions and all(facts.runs(call) for call in constructions):
        return None  # A module that is built on the replica has its tensors there.
    accesses = list(facts.accesses(attribute, Search.NEAR))
    if any(
        use.how is How.MUTATE
        and isinstance(use.at, ast.Call | ast.Subscript)
        and facts.runs(use.at, Search.NEAR)
        for store in stores
        for value in facts.values(store)
        if value.kind in CONTAINERS
        for use in facts.changes(value)
    ):
        return None  # A cache that replicas fill is shared state.
    is_fixed = any(
        set(facts.places(store)) - {Place.HOST} or not facts.places(store) for store in stores
    )
    uses = [
        use
        for read in facts.replica_reads(attribute)
        if not _is_replaced_first(facts, accesses, read)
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
            found += [path] * (
                not facts.is_host_scalar(leaf.node)
                and not (
                    path and facts.runs(leaf.node, Search.NEAR) and facts.is_on_replica(leaf.node)
                )
            )
    return list(dict.fromkeys(found))


def _given_tensors(facts: Facts, attribute: Attribute, leaf: Value, path: Path) -> list[Path]:
    """Something from outside is a tensor if its callers or its uses show that."""
    if (leaf.whole and not leaf.is_argument) or not isinstance(leaf.node, ast.arg | ast.Call):
        return []
    reads = list(facts.reads(attribute, Search.NEAR))
    uses = {
        inner: [u for read in reads for u in facts.follow(read, path + inner)]
        for inner in ((), (Inside.ITEM,))
    }
    if not any(
        use.how in (How.OPERAND, How.INDEX) and facts.runs(use.at, Search.NEAR) for use in uses[()]
    ):
        return []
    given = [
        (value, inner) for value, inner in facts.leaves(facts.given(leaf)) if not value.is_none
    ]
    if passed := [
        inner
        for value, inner in given
        if value.kind is Kind.TENSOR
        and not value.is_argument
        and not facts.is_host_scalar(value.node)
    ]:
        return passed
    is_open = any(
        value.kind in (Kind.UNKNOWN, Kind.TENSOR)
        and (value.is_argument or value.kind is Kind.UNKNOWN)
        for value, _ in given
    )
    is_declared = leaf.kind is Kind.TENSOR and only(facts.values(leaf.node), Kind.TENSOR)
    is_shown = is_declared or any(
        use.how is How.OPERAND and _is_matrix(facts, use) for use in uses[()]
    )
    return [()] * (is_open and is_shown and not has((v for v, _ in given), Kind.PARAMETER))


def _is_matrix(facts: Facts, use: Use) -> bool:
    signature = facts.signature_of(use.at) if isinstance(use.at, ast.Call) else None
    return use.name in ("MatMult", "einsum") or bool(
        signature and signature.tensors > 1 and facts.shows_a_tensor(use.node)
    )  # type: ignore[arg-type]


def _is_from_itself(store: ast.Attribute) -> bool:
    nodes = variables.sources(syntax.value_of(store) or store)
    return scope_of(store).name != "__init__" and any(own_name(n) == store.attr for n in nodes)


def _is_registered(facts: Facts, attribute: Attribute) -> bool:
    """Once an attribute is a parameter or a buffer, no assignment makes it a plain tensor."""
    accesses = [a for a in facts.accesses(attribute, Search.NEAR) if a.value]
    if any(
        a.how is How.REGISTER or has(facts.values(a.value), Kind.BUFFER)
        for a in accesses
        if a.value
    ):
        return True
    if any(is_converted_parameter(facts, store) for store in facts.own_stores(attribute)):
        return True  # That is for `moved-parameter`.
    first = [s for s in facts.final_stores(attribute) if scope_of(s).name == "__init__"]
    values = [value for store in first for value in facts.values(store)]
    is_later = any(
        has(facts.values(a.node), Kind.PARAMETER) for a in accesses if a.node not in first
    )
    is_empty = all(ast.unparse(v.node).endswith(("(0)", "([])", "()")) for v in values)
    return only(values, Kind.PARAMETER) or (is_later and is_empty)


def _is_replaced_first(facts: Facts, accesses: list[Access], read: ast.AST) -> bool:
    """Whether a read sees what the replica itself has stored, and so is on its device."""
    stores = [a.node for a in accesses if a.how is How.ASSIGN and facts.runs(a.node, Search.NEAR)]
    if own_name(read) and None not in variables.reaching(f".{read.attr}", read):  # type: ignore[attr-defined]
        return bool(stores)
    return any(
        _is_put_on_replica(facts, store)
        and (scope_of(store) is not scope_of(read) or syntax.start(store) < syntax.start(read))
        for store in stores
    )


def _is_put_on_replica(facts: Facts, store: ast.AST) -> bool:
    """A value computed from the old one is there only if it was moved."""
    assert isinstance(store, ast.Attribute)
    moves = [
        n
        for n in variables.sources(syntax.value_of(store) or store)
        if isinstance(n, ast.Attribute | ast.Name)
        and syntax.is_load(n)
        and facts.use_at(n).how is How.MOVE
    ]
    return facts.is_on_replica(store) and (bool(moves) or not _is_from_itself(store))


def _is_on_host(facts: Facts, plain: Plain) -> bool:
    """Whether the tensor is made on the host, and never put anywhere else."""
    writes = [a.value for a in facts.certain.accesses(plain.attribute, Search.PROJECT) if a.value]
    leaves = [
        given
        for write in writes
        for leaf, _ in facts.leaves(facts.values(write))
        for given in facts.given(leaf)
    ]
    return {
        place
        for leaf in leaves
        if leaf.kind is not Kind.CONSTANT
        for place in facts.places(leaf.node) or [Place.UNKNOWN]
    } == {Place.HOST}


def _move_where_used(facts: Facts, plain: Plain) -> Fix:
    return moving.MOVE.plan(
        facts, moving.Journey(plain.attribute.name, plain.uses, _is_on_host(facts, plain))
    )


def _move_on_replicas(facts: Facts, plain: Plain) -> Fix:
    """Tensors that are combined with each other must all move, or none."""
    group, edits = [plain], list[Edit]()
    for each in group:
        values = [value for store in each.stores for value in facts.values(store)]
        per_replica.check_is_copied(facts, values)
        account(
            per_replica.container_uses(facts, each.attribute),
            per_replica.READS_A_COPY,
            "a replica's own copy",
        )
        account(
            each.uses,
            set(How) - {How.MUTATE, How.INITIALISE, How.TO_HOST, How.SET_MODE},
            "a replica's own copy",
        )
        edits += per_replica.decorate(facts, each.attribute, "_move")
        for use in (use for use in each.uses if use.how is How.MIX):
            for other in (
                a for node in facts.companions(use) for a in facts.attributes_behind(node)
            ):
                mixed = other and _plain(facts, Attribute(plain.attribute.cls, other.name))
                require(
                    mixed, f"{where(use.node)} also combines it with a tensor that would not move"
                )
                group += (
                    [mixed] if mixed and all(mixed.attribute != g.attribute for g in group) else []
                )
    return Fix(f"give each replica `{plain.attribute.name}` on its own device", tuple(edits))


PER_REPLICA = Form("a replica's own copy", _move_on_replicas)
MOVE = Form("a move", _move_where_used)
RULE = Rule(__name__, __doc__, check)
