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
from functools import partial

from dpfix.analysis import placement, tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.names import local_definitions
from dpfix.analysis.scopes import Scope, file_of, function_of, own_name, scope_of
from dpfix.analysis.value import Kind, has
from dpfix.findings import Fix
from dpfix.rewriting import edits, support
from dpfix.rewriting.edits import Decline, brief, where
from dpfix.transforms.rule import Hazard, Rule

_ADVICE = "take the device from an input (`x.device`) or from a weight (`self.fc.weight.device`)"


def check_attribute(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    stores = [s for s in attribute.final_stores if placement.may_be_pinned(facts, s)]
    if not stores or attribute.is_managed or any(map(facts.reach.runs, attribute.stores)):
        return
    uses = [
        r for r in attribute.reads if placement.places_tensors(facts, r) and facts.reach.runs(r)
    ]
    if uses and not placement.is_split(facts, attribute.cls):
        yield Hazard(
            stores,
            f"`{attribute.name}` names one device, so every replica puts its tensors there",
            _ADVICE,
            partial(rewrite, facts, uses),
        )


def check_scope(facts: Facts, scope: Scope) -> Iterator[Hazard]:
    for call in scope.index.calls if scope.outer else []:
        node = placement.device_argument(call)
        if node is None or (isinstance(node, ast.Name) and not _is_constant(node)):
            continue
        name = own_name(node)
        if name and scope.owner and facts.attribute(scope.owner, name, quick=True).stores:
            continue  # The attribute gets the finding.
        is_fixed = placement.is_configured(
            facts, variables.sole_value(node)
        ) or placement.gpu_indices(facts, node)
        if not (is_fixed and placement.places_tensors(facts, node) and facts.reach.runs(node)):
            continue
        if tree.last_name(call) == "device" or placement.is_split(facts, scope.owner or scope):
            continue
        yield Hazard(
            [node],
            f"`{brief(node)}` names one GPU, so every replica puts its tensors there",
            _ADVICE,
            partial(rewrite, facts, [node]),
        )


def _is_constant(name: ast.Name) -> bool:
    return not any(isinstance(binding, ast.arg) for binding in local_definitions(name))


def rewrite(facts: Facts, uses: list[ast.expr] | list[ast.Attribute]) -> Fix:
    needs = support.Support(facts, min(uses, key=tree.start))
    changes = []
    for use in uses:
        if file_of(use) is not facts.file:
            raise Decline(f"{where(use)} would have to change too")
        for call in filter(None, map(tree.call_taking, facts.contents.aliases(use))):
            if isinstance(call.func, ast.Attribute) and call.func.attr in ("to", "cuda"):
                moved = facts.values.of(call.func.value)
                if has(moved, Kind.MODULE) or any(
                    v.is_member and v.kind is Kind.UNKNOWN and isinstance(v.node, ast.Call)
                    for v in moved
                ):
                    raise Decline(f"{where(call)} moves a module while the model runs")
                if call.func.attr == "cuda" and len(call.args) > 1:
                    raise Decline(f"{where(call)} passes more than a device")
                if call.func.attr == "cuda":
                    changes.append(edits.replace(call.func, "_0_.to", call.func.value))
        changes.append(edits.replace(use, f"{_followed(facts, use, needs)}.device"))
    return Fix("follow the replica's own device", tuple(changes), support=needs.edits)


def _followed(facts: Facts, use: ast.expr, needs: support.Support) -> str:
    """An expression for a tensor that is on the device where this code runs."""
    function, cls = function_of(use), scope_of(use).owner
    if not (function and function.receiver and cls and facts.classes.is_module(cls)):
        raise Decline("there is no module in reach whose device it could follow")
    if tensor := facts.weights.input_beside_weights(use):
        return tensor
    me = function.receiver.arg
    if path := facts.weights.first_parameter_of(cls):
        return f"{me}.{path}"
    if facts.weights.has_parameters(cls):
        return f"next({needs.helper(support.PARAMETERS)}({me}))"
    raise Decline("no input or weight is certain to be on the right device")


RULE = Rule(__name__, __doc__, check_attribute, check_scope, placement.gpu_cues)
