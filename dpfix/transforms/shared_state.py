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

After:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ramps = {}

    def forward(self, x):
        size = x.size(1)
        if (size, x.device) not in self.ramps:
            self.ramps[size, x.device] = torch.arange(size, device=x.device)
        return x + self.ramps[size, x.device]
```

The cache may be an attribute, a global, or part of a helper object. Where other code knows its
keys, its entries are moved where they are used. An object that keeps a single tensor is copied for
each replica, by `@_per_replica("cache", convert=_copy)`.

It declines a hook, a list that collects activations, and an entry that is random or depends on the
input's values, since a replica could not make it again. It is reported only when code on a replica
reads what was written, and does not move it.
"""

import ast
from collections.abc import Iterable, Iterator

from dpfix.analysis.model import library
from dpfix.analysis.model.accesses import target_at
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.reach import is_hook
from dpfix.analysis.model.results import wrapped_by
from dpfix.analysis.model.vocabulary import (
    Attribute,
    How,
    Inside,
    Kind,
    Path,
    Search,
    Use,
    Value,
    classes_of,
    functions_of,
    has,
    only,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import (
    Function,
    function_of,
    in_init,
    in_same_scope,
    own_name,
    scope_of,
    self_class,
)
from dpfix.transforms.form import where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import objects
from dpfix.transforms.shared.caches import DEVICE_IN_KEY, MOVE_ENTRIES, Cache

_REASON = "where the value should live instead is a design decision"
_HOOKS = [each.last for each in library.SIGNATURES.values() if each.rest is How.HOOK]


_ONLY_LOOK = (How.MOVE, How.TRUTH, How.COMPARE, How.INSPECT, How.DISCARD, How.KEY, How.TYPE_TEST)


def check(facts: Facts) -> Iterator[Hazard]:
    for attribute in facts.assigned_attributes():
        stores = facts.own_stores(attribute)
        if plain := [store for store in stores if has(facts.values(store), Kind.DICT, Kind.LIST)]:
            fills = _fills(facts, facts.reads(attribute, Search.NEAR))
            writes = facts.writes(attribute, Search.NEAR) if fills else ()
            if fills and not any(facts.runs(write.node) for write in writes):
                reads = list(facts.replica_reads(attribute))
                yield from _cache(facts, Cache(attribute.name, plain, reads, fills, attribute))
        yield from _helper(facts, attribute)
    for slot in facts.filled_slots(facts.module):
        name, made, found = slot.name, slot.stores, facts.slot_reads(slot)
        if fills := _fills(facts, found):
            is_own = (
                isinstance(made[0], ast.Attribute) or scope_of(made[0]) is scope_of(made[0]).owner
            )
            cls = scope_of(made[0]).owner if is_own else None
            yield from _cache(
                facts, Cache(name, made, found, fills, Attribute(cls, name) if cls else None)
            )
    for call in (call for name in _HOOKS for call in facts.module.calls_named(name)):
        # A hook that the replica itself registers is bound to that replica.
        for hook in facts.values(call.args[0]) if call.args and not facts.runs(call) else ():
            yield from _hook(facts, hook)


def _fills(facts: Facts, reads: Iterable[ast.AST]) -> list[Use]:
    uses = (use for read in reads for use in facts.follow(read, carry=_is_nested))
    return list(dict.fromkeys(use for use in uses if _is_shared_write(facts, use)))


def _cache(facts: Facts, cache: Cache) -> Iterator[Hazard]:
    if any(_is_used_unmoved(facts, read) for read in cache.reads):
        fill = cache.fills[0]
        keyed = f"add the tensor's device to each key of `{cache.name}`, as in `key, x.device`"
        local = (
            f"make `{cache.name}` a local variable of `{scope_of(fill.at).name}`, and pass it on"
        )
        yield Hazard(
            cache.stores,
            f"all replicas share `{cache.name}`, and line {syntax.start(fill.at)[0]} stores "
            "a tensor from one device in it that another then reads",
            keyed if has(facts.values(fill.node), Kind.DICT) else local,
            [DEVICE_IN_KEY, MOVE_ENTRIES],
            cache,
        )


def _helper(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    """An object in which one replica leaves a tensor for the others."""
    found = {}
    for store in facts.final_stores(attribute):
        for helper in objects.helpers_in(facts, store):
            writes = (
                w for w in objects.changes(facts, helper) if _is_left_behind(facts, helper, w)
            )
            if (write := next(writes, None)) and not facts.runs(store):
                found[store] = write
    if found and not facts.is_managed(attribute):
        write = next(iter(found.values()))
        yield Hazard(
            list(found),
            f"all replicas share the object in `{attribute.name}`, and {where(write)} stores "
            "a tensor from one device in it that another then reads",
            f"make `{syntax.last_name(write)}` a dict, with the input's device as its key",
            [objects.COPY],
            objects.Kept(attribute, list(found)),
        )


def _is_left_behind(facts: Facts, helper: Value, write: ast.AST) -> bool:
    function = function_of(write)
    if not function or is_hook(facts, function) or only(facts.values(write), Kind.CONSTANT):
        return False
    fields = [
        each for each in objects.fields(facts, helper) if each.name == syntax.last_name(write)
    ]
    reads = (read for field in fields for read in facts.replica_reads(field))
    return any(u.how is How.MEET for read in reads for u in facts.journey(read, is_placed=True))


def _is_nested(use: Use) -> bool:
    """`cache[a][b] = value` fills the cache too."""
    return use.how is How.INDEX and isinstance(syntax.parent(use.at), ast.Subscript)


def _added(use: Use) -> ast.AST | None:
    """What a change puts in a container."""
    if use.how is not How.MUTATE or use.name in ("pop", "remove", "delitem", "delslice"):
        return None
    if isinstance(use.at, ast.Call):
        return use.at.args[-1] if use.at.args else None
    return use.at.value if isinstance(use.at, ast.AugAssign) else use.at


def _is_shared_write(facts: Facts, use: Use) -> bool:
    added = _added(use)
    if not added or in_init(use.at) or _is_keyed_by_device(use):
        return False
    return facts.runs_as_replica(use.at, Search.NEAR) and facts.is_on_replica(added)


def _is_keyed_by_device(use: Use) -> bool:
    indexed = [node for node in syntax.walk(use.at) if isinstance(node, ast.Subscript)]
    keys = [
        n.slice for n in indexed if syntax.is_inside(use.node, n) or syntax.is_inside(n, use.node)
    ]
    keys += use.at.args[:1] if isinstance(use.at, ast.Call) and use.name == "setdefault" else []
    names = [syntax.last_name(node) for key in keys for node in variables.sources(key)]
    return any("device" in name or name == "get_ident" for name in names)


def _is_used_unmoved(facts: Facts, read: ast.AST, path: Path = (Inside.ITEM,)) -> bool:
    uses = list(facts.follow(read, path))
    moves = [use for use in uses if use.how is How.MOVE]
    is_rebound = any(syntax.same(t, use.node) for use in moves for t in syntax.targets_of(use.at))
    used = [use for use in uses if use.how not in _ONLY_LOOK and not _is_moved_if(use.node)]
    return not is_rebound and any(not _is_moved_later(facts, use) for use in used)


def _is_moved_if(node: ast.AST) -> bool:
    """`entry.to(device) if ... else entry`."""
    return isinstance(node, ast.IfExp) and syntax.last_name(node.body) == "to"


def _is_moved_later(facts: Facts, use: Use) -> bool:
    """`entry[:n].to(x.device)`."""
    later = facts.journey(use.node, use.path, is_placed=True)
    return any(u.how is How.MOVE for u in later) and all(u.how in _ONLY_LOOK for u in later)


def _hook(facts: Facts, hook: Value) -> Iterator[Hazard]:
    for function in _functions(facts, hook):
        for write, name in _writes(facts, function) if function.module is facts.module else ():
            if _is_read_back(facts, write, name):
                yield Hazard(
                    [write],
                    f"this hook writes `{name}` on the original, or on an object that all share, "
                    "where a replica finds nothing, or what another replica wrote",
                    f"make `{name}` a dict that is never replaced, and write and read it under "
                    "the activation's device",
                    _REASON,
                )


def _functions(facts: Facts, hook: Value) -> list[Function]:
    if wrapped := wrapped_by(hook):
        return [
            f for each in facts.values(wrapped) if each != hook for f in _functions(facts, each)
        ]
    methods = [facts.classes.method(cls, "__call__") for cls in classes_of([hook])]
    return [*filter(None, methods), *functions_of([hook])]


def _writes(facts: Facts, hook: Function) -> Iterator[tuple[ast.expr, str]]:
    """Where a hook fills a global, or sets or fills an attribute of whoever registered it."""
    for node in syntax.walk_body(hook.node):
        is_global = any(not scope_of(binding).outer for binding in variables.definitions(node))
        if isinstance(node, ast.Attribute) and own_name(node) and not syntax.is_load(node):
            yield node, node.attr
        elif isinstance(node, ast.expr) and syntax.is_load(node) and (is_global or own_name(node)):
            use = facts.use_at(node)
            if (_added(use) or use.name == "__setitem__") and not _is_keyed_by_device(use):
                yield node, syntax.last_name(node)
    for call in hook.calls_named("setattr"):
        receiver, name = target_at(call)
        if receiver and self_class(receiver) and name:
            yield call.args[1], name


def _is_read_back(facts: Facts, write: ast.expr, name: str) -> bool:
    if isinstance(write, ast.Name):  # A global, which may also have been put in an attribute.
        names = [use for binding in variables.definitions(write) for use in variables.uses(binding)]
        kept = [t.attr for n in names for t in syntax.targets_of(n) if isinstance(t, ast.Attribute)]
        members = [node for each in kept for node in facts.module.attributes(each)]
        reads = filter(syntax.is_load, [*names, *members])
        return any(facts.runs(read) and _is_used_unmoved(facts, read) for read in reads)
    cls = scope_of(write).owner
    assert cls
    others = [read for read in facts.reads(Attribute(cls, name)) if not in_same_scope(read, write)]
    return any(
        facts.runs(r) for r in others if facts.is_module(cls) or scope_of(r).owner is not cls
    )


RULE = Rule(__name__, __doc__, check)
