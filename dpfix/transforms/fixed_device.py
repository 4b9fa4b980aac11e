"""A remembered or hard-coded device, used in code that runs on a replica.

`self.device`, `args.device`, `self.gpus[0]` and `"cuda:0"` name the first GPU on every replica. A
bare `"cuda"` or `.cuda()` means the replica's own, and is not reported.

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

dpfix writes a tensor's device where what is put there is sure to meet that tensor. Otherwise
`@_own_gpu("device")` makes the attribute a bare `"cuda"` on replicas, or, where the GPU's number
matters, `@_per_replica("device", convert=_follow)` gives each its own. A device that is written
out becomes `"cuda" if hasattr(self, "_is_replica") else "cuda:0"`.

It declines when `forward` moves shared layers, compares the device, or feeds something that stays
on it. A model that names several devices is split on purpose, and is not reported.
"""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from dpfix.analysis.model import guesses
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.placement import CURRENT, HOST, UNKNOWN
from dpfix.analysis.model.vocabulary import (
    Access,
    Attribute,
    How,
    Kind,
    Search,
    Use,
    functions_of,
    has,
    named,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import function_of, in_same_scope, own_name, scope_of
from dpfix.editing import operations as op
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Form, brief, change, require, where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import originals, per_replica
from dpfix.transforms.shared.following import check_can_follow, tensor_on

_EFFECT = "every replica puts its tensors there"


Node = TypeVar("Node", bound=ast.AST)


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
            node = _written_device(facts, call)
            if node and facts.runs(node) and _places(facts, node):
                if not facts.is_split(scope.owner or scope):
                    message = f"`{brief(node)}` names one GPU, so {_EFFECT}"
                    forms = [FOLLOW, ON_REPLICAS]
                    yield Hazard([node], message, _advice(facts, node), forms, Fixed([node]))


def _written_device(facts: Facts, call: ast.Call) -> ast.expr | None:
    """The argument is judged first, since telling what is called may take a long search."""
    name = syntax.last_name(call)
    node = syntax.keyword(call, "device") or (name in ("to", "cuda") and syntax.argument(call, 0))
    is_written = node and name != "device" and _is_written_out(facts, node)
    return facts.device_argument(call) if is_written else None


def _remembered(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    stores = [s for s in facts.final_stores(attribute) if _may_be_pinned(facts, attribute, s)]
    if not stores or facts.is_managed(attribute):
        return
    reads = [
        r for r in facts.replica_reads(attribute) if isinstance(r, ast.expr) and _places(facts, r)
    ]
    is_renewed = reads and any(_renews(facts, write.node) for write in facts.writes(attribute))
    if reads and not is_renewed and not facts.is_split(attribute.cls):
        message = f"`{attribute.name}` names one device, so {_EFFECT}"
        advice = _advice(facts, reads[0])
        yield Hazard(
            stores, message, advice, [FOLLOW, BARE_CUDA, PER_REPLICA], Fixed(reads, attribute)
        )


def _advice(facts: Facts, read: ast.expr) -> str:
    function = function_of(read)
    inputs = [
        each.arg for each in (function.inputs if function else []) if facts.is_on_replica(each)
    ]
    if inputs:
        return f"at {where(read)}, write `{inputs[0]}.device` in place of `{brief(read)}`"
    name = function.name if function else ""
    return f"pass `{name}` the device of an input, and use that in place of `{brief(read)}`"


def _renews(facts: Facts, store: ast.AST) -> bool:
    """Whether each replica sets the device anew, and not only while there is none."""
    tests = [node for test in syntax.conditions(store) for node in syntax.walk(test)]
    old = [node for node in tests if own_name(node) == syntax.last_name(store)]
    is_once = any(facts.use_at(node).how is How.TRUTH for node in old)
    return not is_once and facts.runs(store)


def _may_be_pinned(facts: Facts, attribute: Attribute, store: ast.Attribute) -> bool:
    values = [leaf for leaf, _ in facts.leaves(facts.values(store)) if not leaf.is_none]
    if guesses.names_host_side(store.attr) or not has(values, Kind.CONSTANT, Kind.UNKNOWN):
        return False
    names = [syntax.last_name(v.node) or getattr(v.node, "arg", "") for v in values]
    is_numbered = any((syntax.string_of(v.node) or "").startswith("cuda:") for v in values)
    if not (guesses.names_device(store.attr) or "device" in names or is_numbered):
        reads = facts.accesses(attribute, Search.NEAR, _is_passed_as_a_device)
        if not any(facts.use_at(read.node).how is How.PLACE for read in reads):
            return False
    labels = set(facts.labels(store))
    is_passed_in = any(value.is_argument for value in values) and labels == {HOST}
    return bool(labels - {CURRENT, HOST}) or is_passed_in


def _is_passed_as_a_device(access: Access) -> bool:
    """`to` also takes a dtype, but `cuda` and `device=` do not."""
    call = syntax.call_taking(access.node) if access.is_read else None
    is_keyword = syntax.keyword_name(access.node) == "device"
    return call is not None and (is_keyword or syntax.last_name(call) == "cuda")


def _is_written_out(facts: Facts, node: ast.expr) -> bool:
    """A GPU's number, a global that holds one, or the device in the run's settings."""
    bindings = [b for source in variables.sources(node) for b in variables.definitions(source)]
    inner = [binding for binding in bindings if scope_of(binding).outer]
    is_plain = all(syntax.value_of(each) and in_same_scope(each, node) for each in inner)
    return facts.is_configured(variables.sole_value(node)) or (is_plain and bool(facts.gpus(node)))


def _places(facts: Facts, device: ast.expr) -> bool:
    """Whether a tensor is put on a device, and then used where the replica's own are needed."""
    for use in facts.follow(device, carry=_is_spelled_anew):
        is_put = use.how is How.PLACE
        journey = facts.journey(use.at, (), use.calls, is_placed=True) if is_put else []
        if any(_needs_own_device(facts, each) for each in journey):
            return True
        if use.how is How.ESCAPE and syntax.keyword_name(use.node) == "device":
            return True
    return False


def _needs_own_device(facts: Facts, use: Use) -> bool:
    if use.how is How.ESCAPE and not originals.stays_behind(facts, use):
        return any(value.is_member for value in facts.called(use.at))
    return use.how is How.MEET or (use.how is How.RETURN and facts.is_entry(scope_of(use.node)))


def _is_spelled_anew(use: Use) -> bool:
    """`torch.device(self.gpu)` and `self.gpus[0]` name the same device."""
    return (use.how is How.WRAP and use.name == "device") or use.how is How.INDEX


def _placements(
    facts: Facts, reads: Iterable[ast.AST], *, on_replicas: bool = True
) -> list[ast.AST]:
    """The calls that put something there. Declines if not all of that may follow the replica."""
    uses = [use for read in reads for use in facts.follow(read, carry=_is_spelled_anew)]
    placed = [use for use in uses if use.how is How.PLACE]
    for call, way in ((use.at, use.calls) for use in placed):
        # A replica's own layer is where it would be moved to.
        is_own = on_replicas and facts.is_replica(syntax.receiver_of(call) or call)
        reason = f"{where(call)} moves a module while the model runs"
        require(is_own or not facts.moves_a_module(call), reason)
        originals.check_may_follow(facts, call, way)
    return [use.at for use in placed]


def _follow(facts: Facts, fixed: Fixed) -> Fix:
    edits: list[Edit] = []
    for call in _placements(facts, fixed.reads, on_replicas=False):
        if isinstance(call, ast.Call) and syntax.last_name(call) == "cuda":
            is_plain = len(call.args) == 1 and not call.keywords
            require(is_plain, f"{where(call)} passes more than a device")
            edits.append(change(facts, call.func, op.Rename("to")))
    for read in facts.replica_reads(fixed.attribute) if fixed.attribute else ():
        is_settled = read in fixed.reads or not _leaves_sight(facts, read)
        require(is_settled, f"{where(read)} may need the replica's device too")
    for read in map(_whole_device, fixed.reads):
        _check_is_a_device(facts, read)
        check_can_follow(facts, read)
        edits.append(change(facts, read, op.Replace(f"{tensor_on(facts, read)}.device")))
    return Fix("follow the replica's own device", tuple(edits))


def _whole_device(read: Node) -> Node | ast.Subscript:
    """The `self.gpus[0]` around `self.gpus`."""
    outer = syntax.parent(read)
    is_first = isinstance(outer, ast.Subscript) and syntax.constant_of(outer.slice) == 0
    return outer if isinstance(outer, ast.Subscript) and is_first else read


def _leaves_sight(facts: Facts, device: ast.AST) -> bool:
    uses = list(facts.follow(device))
    uses += [
        u
        for use in uses
        if use.how is How.PLACE
        for u in facts.journey(use.at, is_placed=True, goes_on=True)
    ]
    return any(use.how is How.ESCAPE for use in uses)


def _check_is_a_device(facts: Facts, node: ast.expr) -> None:
    """`to` also takes a dtype or a tensor. What torch calls `device` is always one."""
    name = syntax.last_name(node) or syntax.string_of(getattr(node, "slice", None))
    is_open = all(
        use.name == "to" and syntax.field_of(use.node) == "args" for use in facts.follow(node)
    )
    is_sure = name == "device" or not is_open or UNKNOWN not in facts.certain.labels(node)
    require(is_sure, f"`{brief(node)}` may be a dtype")


def _own_device(
    facts: Facts, fixed: Fixed, convert: str = "_follow", helper: str = "_per_replica"
) -> Fix:
    assert fixed.attribute
    _placements(facts, facts.replica_reads(fixed.attribute))
    labels = {label for store in facts.own_stores(fixed.attribute) for label in facts.labels(store)}
    require(labels != {HOST}, "it names the host, so the model would still fail on a single GPU")
    edits = per_replica.decorate(facts, fixed.attribute, convert, helper)
    return Fix(f"let each replica read its own device as `{fixed.attribute.name}`", tuple(edits))


def _bare_cuda(facts: Facts, fixed: Fixed) -> Fix:
    """A bare "cuda" does for a device that is only used as one."""
    assert fixed.attribute
    for use in _replica_uses(facts, fixed):
        is_joined = use.how is How.WRAP and len(getattr(use.at, "args", ())) != 1
        is_handed_on = use.how is How.ESCAPE and syntax.keyword_name(use.node) != "device"
        called = [value for call in (*use.calls, use.at) for value in facts.called(call)]
        is_key = any(each.is_marked("lru_cache", "cache") for each in functions_of(called))
        is_for_cuda = any(value.dotted.startswith("torch.cuda.") for value in called)
        needs_number = is_joined or is_handed_on or is_key or is_for_cuda
        require(not needs_number, f"{where(use.node)} may need the GPU's number")
    return _own_device(facts, fixed, "", "_own_gpu")


def _replica_uses(facts: Facts, fixed: Fixed) -> Iterator[Use]:
    assert fixed.attribute
    for read in facts.replica_reads(fixed.attribute):
        # A GPU's number may be 0, which is false and equals no other.
        is_number = any(value.dotted == "int" for value in facts.origins(read))
        for use in facts.follow(read, carry=_is_spelled_anew):
            if use.how is How.INDEX and _whole_device(use.node) is use.node:
                use = use._replace(how=How.ITERATE)  # The model is spread over the list.
            is_tested = use.how is How.TRUTH and not isinstance(use.at, ast.Compare)
            yield use._replace(how=How.COMPARE) if is_tested and is_number else use


def _choose_on_replicas(facts: Facts, fixed: Fixed) -> Fix:
    """A bare "cuda" is the replica's own device. Only a replica has `_is_replica`."""
    (read,), function = fixed.reads, function_of(fixed.reads[0])
    _placements(facts, fixed.reads)
    is_method = (
        function and function.receiver and function.owner and facts.is_module(function.owner)
    )
    require(is_method, "there is no module in reach whose device it could follow")
    assert function and function.receiver and function.owner
    require(not facts.classes.method(function.owner, "__getattr__"), "the class has any attribute")
    require(facts.runs_as_replica(read), "it runs in a hook, where `self` is the original")
    per_replica.check_is_replicated(facts, function.owner)
    _check_is_a_device(facts, read)
    choice = op.Unless('"cuda"', f'hasattr({function.receiver.arg}, "_is_replica")')
    return Fix("use the replica's own device on a replica", (change(facts, read, choice),))


def _all_uses(facts: Facts, fixed: Fixed) -> Iterator[Use]:
    return facts.certain.follow(fixed.reads[0])


FOLLOW = Form("a tensor's device", _follow)
ON_REPLICAS = Form(
    'a bare "cuda"', _choose_on_replicas, _all_uses, keeps={How.PLACE}, is_inert=True
)
BARE_CUDA = Form(
    'a bare "cuda"',
    _bare_cuda,
    _replica_uses,
    keeps={How.PLACE, How.WRAP, How.TRUTH, How.ESCAPE, How.DISCARD, (How.ATTRIBUTE, "type")},
    is_inert=True,
)
PER_REPLICA = Form(
    "a replica's own device",
    _own_device,
    _replica_uses,
    keeps={
        *(How.PLACE, How.WRAP, How.INDEX, How.TRUTH, How.SHOW, How.ESCAPE, How.RETURN, How.INSPECT),
        *(How.TYPE_TEST, How.STORE, How.DISCARD, (How.ATTRIBUTE, "type")),
        *named(How.COMPARE, "GtE Lt"),
    },
    is_inert=True,
)
RULE = Rule(__name__, __doc__, check)
