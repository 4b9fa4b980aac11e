"""A hook, or a cache without the device in its key, that writes to an object all replicas share.

Dicts and lists are not copied for a replica, and a hook stays bound to the original module. The
replicas, which run in threads, then read each other's tensors or none.

Before:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ramps = {}

    def forward(self, x):
        size = x.size(1)
        if size not in self.ramps:
            self.ramps[size] = torch.arange(size, device=x.device)
        return x + self.ramps[size]
```

After, by hand:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ramps = {}

    def forward(self, x):
        key = x.size(1), x.device
        if key not in self.ramps:
            self.ramps[key] = torch.arange(x.size(1), device=x.device)
        return x + self.ramps[key]
```

For a hook, return the activation from the layer instead, or store it under the output's device.

It is reported only when code on a replica reads what was written, and does not move it.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dpfix.analysis.model import library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import Attribute, How, Inside, Kind, Search, Use, Value
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, Function, own_name, scope_of, self_class
from dpfix.transforms.rule import Hazard, Rule

_REASON = "where the value should live instead is a design decision"
_HOOKS = [each.last for each in library.SIGNATURES.values() if each.rest is How.HOOK]


def check(facts: Facts) -> Iterator[Hazard]:
    for attribute in facts.assigned_attributes():
        yield from _cache(facts, attribute)
    for name in _HOOKS:
        for node in (
            n for s in facts.module.scopes_with(name) for n in s.index.attributes.get(name, [])
        ):
            call = syntax.call_of(node)
            # A hook that the replica itself registers is bound to that replica.
            if call and call.args and not facts.runs(call):
                yield from (
                    hazard for hook in facts.values(call.args[0]) for hazard in _hook(facts, hook)
                )


def _cache(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    stores = [
        s
        for s in facts.own_stores(attribute)
        if any(v.kind in (Kind.DICT, Kind.LIST) for v in facts.values(s))
    ]
    reads = list(facts.reads(attribute, Search.NEAR)) if stores else []
    writes = [
        use.at
        for read in reads
        for use in facts.follow(read, carry=_inner)
        if _is_shared_write(facts, use)
    ]
    if writes and not any(
        facts.runs(a.node) for a in facts.accesses(attribute, Search.NEAR) if a.is_write
    ):
        if any(_is_used_unmoved(facts, read) for read in facts.replica_reads(attribute)):
            yield Hazard(
                stores,
                f"all replicas share `{attribute.name}`, and line {syntax.start(writes[0])[0]} stores a "
                "tensor from one device in it that another then reads",
                "put the device in the key, or keep the value in a local variable or a buffer",
                _REASON,
            )


def _inner(use: Use) -> list[ast.AST]:
    """`cache[a][b] = value` fills the cache too."""
    return [use.at] * (use.how is How.INDEX and isinstance(syntax.parent(use.at), ast.Subscript))


def _added(use: Use) -> ast.AST | None:
    """What a change puts in a container."""
    at = use.at
    if use.how is not How.MUTATE or use.name in ("pop", "remove", "delitem", "delslice"):
        return None
    return (
        at.value
        if isinstance(at, ast.AugAssign)
        else next(reversed(at.args), None)
        if isinstance(at, ast.Call)
        else at
    )


def _is_shared_write(facts: Facts, use: Use) -> bool:
    added = _added(use)
    if not added or scope_of(use.at).name == "__init__" or _is_keyed_by_device(use):
        return False
    return facts.runs_as_replica(use.at, Search.NEAR) and facts.is_on_replica(added)


def _is_keyed_by_device(use: Use) -> bool:
    keys = [
        n.slice
        for n in syntax.walk(use.at)
        if (isinstance(n, ast.Subscript)
        and syntax.is_inside(use.node, n))
        or (isinstance(n, ast.Subscript)
        and syntax.is_inside(n, use.node))
    ]
    keys += use.at.args[:1] if isinstance(use.at, ast.Call) and use.name == "setdefault" else []
    names = [syntax.last_name(node) for key in keys for node in variables.sources(key)]
    return any("device" in name or name == "get_ident" for name in names)


def _is_used_unmoved(facts: Facts, read: ast.AST) -> bool:
    uses = list(facts.follow(read, (Inside.ITEM,)))
    is_rebound = any(
        use.how is How.MOVE and any(syntax.same(t, use.node) for t in syntax.targets_of(use.at))
        for use in uses
    )
    return not is_rebound and any(
        use.how not in (How.MOVE, How.TRUTH, How.COMPARE, How.INSPECT, How.DISCARD, How.KEY)
        for use in uses
    )


def _hook(facts: Facts, hook: Value) -> Iterator[Hazard]:
    for function in _functions(facts, hook):
        for write, name in _writes(facts, function) if function.module is facts.module else ():
            if _is_read_back(facts, write, name):
                yield Hazard(
                    [write],
                    f"this hook writes `{name}` on the original, or on an object that all share, "
                    "where a replica finds nothing, or what another replica wrote",
                    "return the activation from the layer, or store it in a dict under its device",
                    _REASON,
                )


def _functions(facts: Facts, hook: Value) -> list[Function]:
    if hook.dotted == "functools.partial" and isinstance(hook.node, ast.Call) and hook.node.args:
        return [
            f
            for inner in facts.values(hook.node.args[0])
            if inner != hook
            for f in _functions(facts, inner)
        ]
    function = (
        facts.classes.method(hook.ref, "__call__") if isinstance(hook.ref, Class) else hook.ref
    )
    return [function] if isinstance(function, Function) else []


def _writes(facts: Facts, hook: Function) -> Iterator[tuple[ast.expr, str]]:
    """Where a hook fills a global, or sets or fills an attribute of whoever registered it."""
    own = [node for nodes in hook.index.attributes.values() for node in nodes if own_name(node)]
    names = [
        n
        for nodes in hook.index.loads.values()
        for n in nodes
        if any(not scope_of(b).outer for b in variables.definitions(n))
    ]
    for node in [*own, *names]:
        use = facts.use_at(node) if syntax.is_load(node) else None
        if use is None or (
            (_added(use) or use.name == "__setitem__") and not _is_keyed_by_device(use)
        ):
            yield node, syntax.last_name(node)
    for call in filter(None, map(syntax.call_of, hook.index.loads.get("setattr", []))):
        if (
            len(call.args) == 3
            and self_class(call.args[0])
            and (name := syntax.string_of(call.args[1]))
        ):
            yield call.args[1], name


def _is_read_back(facts: Facts, write: ast.expr, name: str) -> bool:
    if isinstance(write, ast.Name):  # A global, which may also have been put in an attribute.
        names = [use for binding in variables.definitions(write) for use in variables.uses(binding)]
        kept = [t.attr for n in names for t in syntax.targets_of(n) if isinstance(t, ast.Attribute)]
        reads = [
            *names,
            *(
                n
                for k in kept
                for s in facts.module.scopes_with(k)
                for n in s.index.attributes.get(k, [])
                if syntax.is_load(n)
            ),
        ]
        return any(facts.runs(read) and _is_used_unmoved(facts, read) for read in reads)
    cls = scope_of(write).owner
    assert cls
    reads = [
        read for read in facts.reads(Attribute(cls, name)) if scope_of(read) is not scope_of(write)
    ]
    others = [read for read in reads if facts.is_module(cls) or scope_of(read).owner is not cls]
    return any(map(facts.runs, others))


RULE = Rule(__name__, __doc__, check, rewrites=False)
