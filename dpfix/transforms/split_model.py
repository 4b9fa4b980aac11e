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

import ast
from collections.abc import Iterator

from dpfix.analysis.model import guesses, library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.project import search, syntax, variables
from dpfix.analysis.project.scopes import Class, scope_of
from dpfix.transforms.rule import Hazard, Rule

_MOVES = ("parallelize", "deparallelize", "to", "cuda", "cpu")


def check(facts: Facts) -> Iterator[Hazard]:
    mentions = search.references(facts.names, library.WRAPPER, "DataParallel", facts.module)
    for call in filter(None, map(syntax.call_of, mentions)):
        if model := syntax.argument(call, 0, "module"):
            if not _is_guarded(call) and (how := _how_split(facts, model)):
                yield Hazard(
                    [call],
                    f"`DataParallel` needs all weights on one device, but {how}",
                    "do not wrap a model that is split, or load it on one device",
                    "whether to split or to replicate is a design decision",
                )


def _is_guarded(call: ast.Call) -> bool:
    nodes = (node for test in syntax.conditions(call) for node in syntax.walk(test))
    return any(guesses.names_split(syntax.last_name(n) or syntax.string_of(n) or "") for n in nodes)


def _how_split(facts: Facts, model: ast.expr) -> str | None:
    if isinstance(model, ast.Call) and syntax.last_name(model) in _MOVES:
        return None
    name = ast.unparse(model)
    earlier = [
        call
        for call in scope_of(model).index.calls
        if syntax.last_name(call) in _MOVES
        and syntax.is_before(call, model)
        and not syntax.exclude_each_other(call, model)
        and ast.unparse(call.func).startswith(name + ".")
    ]
    gpus: set[str] = set()
    for call in sorted(earlier, key=syntax.start, reverse=True):
        if syntax.last_name(call) == "parallelize":
            return f"line {call.lineno} spreads the model with `parallelize()`"
        if ast.unparse(call.func).rpartition(".")[0] == name:
            return None  # All of it was moved to one place.
        if device := facts.device_argument(call):
            gpus |= facts.gpus(device)
    for value in facts.values(model):
        spread = syntax.keyword(value.node, "device_map")
        if spread and _is_spread(variables.sole_value(spread)):
            return f"line {spread.lineno} spreads the model with `device_map`"
        if isinstance(value.ref, Class) and (init := facts.classes.method(value.ref, "__init__")):
            gpus |= {device for device in facts.layer_devices(init) if device.startswith("cuda:")}
    numbers = ", ".join(sorted(gpu.removeprefix("cuda:") for gpu in gpus))
    return f"its children are on GPUs {numbers}" if len(gpus) > 1 else None


def _is_spread(device_map: ast.expr) -> bool:
    if isinstance(device_map, ast.Dict):
        return len({ast.unparse(value) for value in device_map.values}) > 1
    return syntax.string_of(device_map) in ("auto", "balanced", "balanced_low_0", "sequential")


RULE = Rule(__name__, __doc__, check, rewrites=False)
