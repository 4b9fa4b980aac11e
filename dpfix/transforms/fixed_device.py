"""A remembered or hard-coded device, used in code that runs on a replica.

`self.device`, `args.device` and `"cuda:0"` name the first GPU on every replica. A bare `"cuda"` or
`.cuda()` means the replica's own, and is not reported.

Before:

```python
class Net(nn.Module):
    def __init__(self, device="cuda:0"):
        super().__init__()
        self.device = device
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + torch.ones(4, device=self.device)
```

After:

```python
class Net(nn.Module):
    def __init__(self, device="cuda:0"):
        super().__init__()
        self.device = device
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + torch.ones(4, device=x.device)
```

The device is found as in `parameter-lookup`, and the attribute stays for its other readers.

It declines when there is no input or weight to follow, when `forward` moves layers, and when a use
is in another file. A model that names several devices is split on purpose, and is not reported.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import guesses
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.placement import CURRENT, HOST, UNKNOWN
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Search, Use
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import function_of, scope_of
from dpfix.editing import operations as op
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Form, brief, change, require, where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import per_replica
from dpfix.transforms.shared.following import tensor_on

_ADVICE = "take the device from an input (`x.device`) or from a weight (`self.fc.weight.device`)"


class Fixed(NamedTuple):
    reads: list[ast.expr]
    """The expressions that give the device to code that puts tensors there."""
    attribute: Attribute | None = None


def check(facts: Facts) -> Iterator[Hazard]:
    for attribute in facts.assigned_attributes():
        yield from _remembered(facts, attribute)
    scopes = [s for word in ("to", "cuda", "device") for s in facts.module.scopes_with(word)]
    for scope in dict.fromkeys(scope for scope in scopes if scope.outer):
        for call in scope.index.calls:
            node = facts.device_argument(call) if syntax.last_name(call) != "device" else None
            if node and _is_written_out(facts, node) and facts.runs(node) and _places(facts, node):
                if not facts.is_split(scope.owner or scope):
                    message = (
                        f"`{brief(node)}` names one GPU, so every replica puts its tensors there"
                    )
                    yield Hazard([node], message, _ADVICE, [FOLLOW, ON_REPLICAS], Fixed([node]))


def _remembered(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    stores = [store for store in facts.final_stores(attribute) if _may_be_pinned(facts, store)]
    if not stores or facts.is_managed(attribute):
        return
    writes = (a.node for a in facts.accesses(attribute, Search.PROJECT) if a.is_write)
    reads = [
        r for r in facts.replica_reads(attribute) if isinstance(r, ast.expr) and _places(facts, r)
    ]
    if reads and not any(map(facts.runs, writes)) and not facts.is_split(attribute.cls):
        yield Hazard(
            stores,
            f"`{attribute.name}` names one device, so every replica puts its tensors there",
            _ADVICE,
            [FOLLOW, PER_REPLICA],
            Fixed(reads, attribute),
        )


def _may_be_pinned(facts: Facts, store: ast.Attribute) -> bool:
    values = facts.values(store)
    names = [syntax.last_name(v.node) or getattr(v.node, "arg", "") for v in values]
    is_device = (
        guesses.names_device(store.attr)
        or "device" in names
        or any((syntax.string_of(v.node) or "").startswith("cuda:") for v in values)
    )
    if (
        not is_device
        or guesses.names_host_side(store.attr)
        or not any(v.kind in (Kind.CONSTANT, Kind.UNKNOWN) for v in values)
    ):
        return False
    labels = set(facts.labels(store))
    is_passed_in = any(value.is_argument for value in values) and labels == {HOST}
    return bool(labels - {CURRENT, HOST}) or is_passed_in


def _is_written_out(facts: Facts, node: ast.expr) -> bool:
    """A GPU's number, a global that holds one, or the device in the run's settings."""
    origins = variables.sources(node)
    names = [n for n in origins if isinstance(n, ast.Name)]
    if any(
        scope_of(b).outer and not syntax.value_of(b)
        for n in names
        for b in variables.definitions(n)
    ):
        return facts.is_configured(variables.sole_value(node))
    is_nested = any(
        isinstance(n, ast.Name) and scope_of(b).outer and scope_of(b) is not scope_of(n)
        for n in names
        for b in variables.definitions(n)
    )
    return facts.is_configured(variables.sole_value(node)) or (
        not is_nested and bool(facts.gpus(node))
    )


def _places(facts: Facts, device: ast.expr) -> bool:
    """Whether a tensor is put on a device, and then used where the replica's own are needed."""
    for use in facts.follow(device, carry=_spelled_anew):
        if use.how is How.PLACE:
            if any(
                _needs_own_device(facts, each) for each in facts.journey(use.at, is_placed=True)
            ):
                return True
        elif use.how is How.ESCAPE and getattr(syntax.parent(use.node), "arg", None) == "device":
            return True
    return False


def _needs_own_device(facts: Facts, use: Use) -> bool:
    called = facts.values(use.at.func) if isinstance(use.at, ast.Call) else ()
    is_run = use.how is How.ESCAPE and any(value.is_member for value in called)
    return (
        is_run
        or use.how is How.MEET
        or (use.how is How.RETURN and facts.is_entry(scope_of(use.node)))
    )


def _spelled_anew(use: Use) -> list[ast.AST]:
    """`torch.device(self.gpu)` and `self.gpus[0]` name the same device."""
    return [use.at] * ((use.how is How.WRAP and use.name == "device") or use.how is How.INDEX)


def _placements(facts: Facts, fixed: Fixed) -> Iterator[ast.Call]:
    for use in (use for read in fixed.reads for use in facts.follow(read, carry=_spelled_anew)):
        if use.how is How.PLACE and isinstance(use.at, ast.Call):
            require(
                not facts.moves_a_module(use.at),
                f"{where(use.at)} moves a module while the model runs",
            )
            yield use.at


def _follow(facts: Facts, fixed: Fixed) -> Fix:
    edits: list[Edit] = []
    for call in _placements(facts, fixed):
        if syntax.last_name(call) == "cuda":
            require(
                len(syntax.arguments(call)) == 1 and call.args,
                f"{where(call)} passes more than a device",
            )
            edits.append(change(facts, call.func, op.Rename("to")))
    for read in fixed.reads:
        require(_is_a_device(facts, read), f"`{brief(read)}` may be a dtype")
        edits.append(change(facts, read, op.Replace(f"{tensor_on(facts, read)}.device")))
    return Fix("follow the replica's own device", tuple(edits))


def _is_a_device(facts: Facts, node: ast.expr) -> bool:
    """`to` also takes a dtype or a tensor. What torch calls `device` is always one."""
    is_named_so = "device" in (
        syntax.last_name(node),
        syntax.string_of(getattr(node, "slice", None)),
    )
    only_to = all(
        use.name == "to" and syntax.field_of(use.node) == "args" for use in facts.follow(node)
    )
    return is_named_so or not only_to or UNKNOWN not in facts.certain.labels(node)


def _own_device(facts: Facts, fixed: Fixed) -> Fix:
    assert fixed.attribute
    list(_placements(facts, fixed))
    labels = {label for store in facts.own_stores(fixed.attribute) for label in facts.labels(store)}
    require(labels != {HOST}, "it names the host, so the model would still fail on a single GPU")
    edits = per_replica.decorate(facts, fixed.attribute, "_follow")
    return Fix(f"let each replica read its own device as `{fixed.attribute.name}`", tuple(edits))


def _replica_uses(facts: Facts, fixed: Fixed) -> Iterator[Use]:
    assert fixed.attribute
    for read in facts.replica_reads(fixed.attribute):
        for use in facts.follow(read, carry=_spelled_anew):
            # A GPU's number may be 0, which is false and equals no other.
            is_number = any(
                v.dotted == "int" for each in facts.values(read) for v in facts.given(each)
            )
            is_tested = use.how is How.TRUTH and not isinstance(use.at, ast.Compare)
            yield use._replace(how=How.COMPARE) if is_tested and is_number else use


def _choose_on_replicas(facts: Facts, fixed: Fixed) -> Fix:
    """A bare "cuda" is the replica's own device. Only a replica has `_is_replica`."""
    (read,), function = fixed.reads, function_of(fixed.reads[0])
    list(_placements(facts, fixed))
    me = (
        function.receiver.arg
        if function and function.receiver and function.owner and facts.is_module(function.owner)
        else ""
    )
    require(me, "there is no module in reach whose device it could follow")
    require(_is_a_device(facts, read), f"`{brief(read)}` may be a dtype")
    choice = op.Unless('"cuda"', f'hasattr({me}, "_is_replica")')
    return Fix("use the replica's own device on a replica", (change(facts, read, choice),))


FOLLOW = Form("a tensor's device", _follow)
ON_REPLICAS = Form("a replica's own device", _choose_on_replicas)
PER_REPLICA = Form(
    "a replica's own device",
    _own_device,
    _replica_uses,
    keeps={
        *(How.PLACE, How.WRAP, How.INDEX, How.TRUTH, How.SHOW, How.ESCAPE, How.RETURN, How.INSPECT),
        *(
            How.TYPE_TEST,
            How.STORE,
            How.DISCARD,
            (How.ATTRIBUTE, "type"),
            (How.COMPARE, "GtE"),
            (How.COMPARE, "Lt"),
        ),
    },
)
RULE = Rule(__name__, __doc__, check)
