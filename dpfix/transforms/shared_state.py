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

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.contents import addition
from dpfix.analysis.facts import Facts
from dpfix.analysis.names import local_definitions
from dpfix.analysis.scopes import Class, Function, Scope, code, file_of, own_name, scope_of
from dpfix.analysis.value import Kind, Value, has
from dpfix.transforms.rule import Hazard, Rule, matches_of

_REASON = "where the value should live instead is a design decision"


def check_cache(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    stores = [s for s in attribute.own_stores if has(facts.values.of(s), Kind.DICT, Kind.LIST)]
    reads = facts.attribute(attribute.cls, attribute.name, quick=True).reads if stores else []
    writes = [
        a for read in reads for a in facts.contents.aliases(read) if is_shared_write(facts, a)
    ]
    if not writes or any(map(facts.reach.runs, attribute.stores)):
        return
    if any(_uses_unmoved(facts, read) for read in facts.reach.reads(attribute)):
        yield Hazard(
            stores,
            f"all replicas share `{attribute.name}`, and line {writes[0].lineno} stores a tensor "
            "from one device in it that another then reads",
            "put the device in the key, or keep the value in a local variable or a buffer",
            _REASON,
        )


def is_shared_write(facts: Facts, alias: ast.expr) -> bool:
    added = addition(alias)
    if not added or scope_of(alias).name == "__init__" or _is_keyed_by_device(alias):
        return False
    return facts.reach.runs_nearby(alias) and facts.devices.is_on_replica(added[0])


def _is_keyed_by_device(container: ast.expr) -> bool:
    outer, call = tree.parent(container), tree.method_call_on(container)
    keys = []
    while isinstance(outer, ast.Subscript):
        keys.append(outer.slice)
        outer = tree.parent(outer)
    keys += call.args[:1] if call and tree.last_name(call) == "setdefault" else []
    names = [tree.last_name(node) for key in keys for node in variables.sources(key)]
    return any("device" in name or name == "get_ident" for name in names)


def _uses_unmoved(facts: Facts, read: ast.expr) -> bool:
    call = tree.call_taking(read)
    is_joined = call and tree.last_name(call) in ("cat", "stack", "sum")
    is_popped = tree.last_name(tree.method_call_on(read) or read) in ("pop", "setdefault")
    elements = facts.ownership.taken_from(read)
    if any(map(facts.flow.is_rebound_moved, elements)):
        return False
    return bool(is_joined or is_popped) or any(
        not facts.devices.move_of(e)
        for e in elements
        if not tree.targets_of(e) and not _is_tested(e)
    )


def _is_tested(node: ast.expr) -> bool:
    return isinstance(tree.parent(node), ast.Compare)


def check_hooks(facts: Facts, scope: Scope) -> Iterator[Hazard]:
    cls = scope.owner
    for call in scope.index.calls:
        if not (tree.last_name(call) in torchlib.REGISTERS_HOOK and call.args):
            continue
        for write in (w for hook in facts.values.of(call.args[0]) for w in _writes(facts, hook)):
            name = tree.last_name(write) or tree.string_of(write) or ""
            if file_of(write) is facts.file and (
                _is_global_read_back(facts, write)
                if isinstance(write, ast.Name)
                else cls and _is_read_back(facts, cls, name, write, call)
            ):
                yield Hazard(
                    [write],
                    f"this hook writes `{name}` on the original, or on an object that all share, "
                    "where a replica finds nothing, or what another replica wrote",
                    "return the activation from the layer, or store it in a dict under its device",
                    _REASON,
                )


def _writes(facts: Facts, hook: Value) -> list[ast.expr]:
    """Where a hook fills a global, or sets or fills an attribute of the registering module."""
    if hook.dotted == "functools.partial" and isinstance(hook.node, ast.Call) and hook.node.args:
        return [w for inner in facts.values.of(hook.node.args[0]) for w in _writes(facts, inner)]
    body = hook.ref.node if isinstance(hook.ref, Function) else hook.node
    if not isinstance(body, ast.Lambda | tree.Def):
        return []
    inner = body.body if isinstance(body.body, list) else [body.body]
    found: list[ast.expr] = []
    for node in (node for part in inner for node in tree.walk(part)):
        if isinstance(node, ast.Attribute) and own_name(node):
            is_set = tree.last_name(tree.attribute_on(node) or node) == "__setitem__"
            if (tree.is_store(node) or addition(node) or is_set) and not _is_keyed_by_device(node):
                found.append(node)
        elif isinstance(node, ast.Name) and addition(node):
            found += [] if local_definitions(node) or _is_keyed_by_device(node) else [node]
        elif isinstance(node, ast.Call) and tree.last_name(node) == "setattr":
            found += node.args[1:2] if code(node.args[0]) == "self" else []
    return found


def _is_global_read_back(facts: Facts, write: ast.Name) -> bool:
    """Whether a replica reads the global, directly or through an attribute that it was put in."""
    module = facts.file.scope
    names = [n for n in module.loads(write.id) if not (local_definitions(n) or addition(n))]
    kept = {t.attr for n in names for t in tree.targets_of(n) if isinstance(t, ast.Attribute)}
    reads = [*names, *(node for name in sorted(kept) for node in module.attributes(name))]
    return any(facts.reach.runs(read) and _uses_unmoved(facts, read) for read in reads)


def _is_read_back(
    facts: Facts, cls: Class, name: str, write: ast.expr, registration: ast.Call
) -> bool:
    reads = facts.reach.reads(facts.attribute(cls, name)) if name else []
    if name and not facts.classes.is_module(cls):  # A hook object, which the model keeps.
        reads = [
            node
            for node in facts.usage.outside(cls, name)
            if tree.is_load(node) and facts.reach.runs(node)
        ]
    # A hook that the replica itself registers is bound to that replica.
    return not facts.reach.runs(registration) and any(read is not write for read in reads)


_CUES = matches_of(r"ward_(?<=register_forward_)")
RULE = Rule(__name__, __doc__, check_cache, check_hooks, _CUES, rewrites=False)
