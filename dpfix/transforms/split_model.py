"""`DataParallel` around a model that is spread over several devices.

`DataParallel` needs every weight on its first device, and raises an error on the first batch.

Before:

```python
def prepare(model):
    model.parallelize()
    return nn.DataParallel(model)
```

After, by hand:

```python
def prepare(model):
    model.parallelize()
    return model
```

Either split the model or replicate it. The rule reports the wrapping call when the model was given
`parallelize()` or `device_map=`, or its children were put on different GPUs.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dpfix.analysis import placement, tree, variables
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import Class, Scope, code, scope_of
from dpfix.transforms.rule import Hazard, Rule, matches_of


def check(facts: Facts, scope: Scope) -> Iterator[Hazard]:
    for call in scope.index.calls[:]:
        if tree.last_name(call) == "DataParallel" and tree.arguments(call):
            model = tree.keyword(call, "module") or tree.arguments(call)[0]
            is_torch = facts.names.dotted(call.func) == "torch.nn.DataParallel"
            if is_torch and not _is_guarded(call) and (how := _how_split(facts, model)):
                yield Hazard(
                    [call],
                    f"`DataParallel` needs all weights on one device, but {how}",
                    "do not wrap a model that is split, or load it on one device",
                    "whether to split or to replicate is a design decision",
                )


def _is_guarded(call: ast.Call) -> bool:
    tests = " ".join(code(test) for test in tree.conditions(call))
    return any(word in tests for word in ("model_parallel", "is_parallel", "device_map"))


def _how_split(facts: Facts, model: ast.expr) -> str | None:
    if isinstance(model, ast.Call) and facts.devices.is_move(model):
        return None
    name = code(model)
    scope = scope_of(model)
    earlier = [
        call
        for method in ("parallelize", "deparallelize", "to", "cuda", "cpu")
        for call in scope.calls(method)
        if scope_of(call) is scope
        and tree.start(call) < tree.start(model)
        and not tree.exclude_each_other(call, model)
        and isinstance(call.func, ast.Attribute)
        and (code(call.func.value) + ".").startswith(name + ".")
    ]
    gpus: set[str] = set()
    for call in sorted(earlier, key=tree.start, reverse=True):
        if tree.last_name(call) == "parallelize":
            return f"line {call.lineno} spreads the model with `parallelize()`"
        if code(call.func).rpartition(".")[0] == name:
            return None  # All of it was moved to one place.
        if device := placement.device_argument(call):
            gpus |= placement.gpu_indices(facts, device)
    for value in facts.values.of(model):
        made = value.node
        spread = tree.keyword(made, "device_map") if isinstance(made, ast.Call) else None
        if spread and _is_spread(variables.sole_value(spread)):
            return f"line {spread.lineno} spreads the model with `device_map`"
        if isinstance(value.ref, Class) and (init := facts.classes.method(value.ref, "__init__")):
            gpus |= {d[5:] for d in placement.layer_devices(facts, init) if d.startswith("cuda:")}
    return f"its children are on GPUs {', '.join(sorted(gpus))}" if len(gpus) > 1 else None


def _is_spread(device_map: ast.expr) -> bool:
    if isinstance(device_map, ast.Dict):
        return len({code(value) for value in device_map.values}) > 1
    return tree.string_of(device_map) in ("auto", "balanced", "balanced_low_0", "sequential")


RULE = Rule(
    __name__, __doc__, check_scope=check, cues=matches_of(r"DataParallel\s*\("), rewrites=False
)
