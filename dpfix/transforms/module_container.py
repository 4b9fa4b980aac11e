"""Modules or parameters that only a plain list, tuple or dict holds.

PyTorch does not see them, so they are never moved, trained, saved or copied to a replica.

Before:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(3)]

    def forward(self, x):
        return sum(layer(x) for layer in self.layers)
```

After:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(4, 4) for _ in range(3)])

    def forward(self, x):
        return sum(layer(x) for layer in self.layers)
```

Nested containers, `ModuleDict`, `ParameterList` and `ParameterDict` are handled alike, and a read
that needs a real list becomes `list(self.layers)`. The layers now train, follow `eval()` and
`.to()`, and add checkpoint keys: load older checkpoints with `strict=False`.

It declines when the module looks hidden on purpose (a lone `[model]`, frozen layers), when
`apply` or a loop over `modules()` would wipe special weights or change what `forward` does, when
an element may be no module or a key no valid name, and when a use cannot be adapted in this file.
TorchScript cannot compile a `ParameterDict`, so a file that mentions `jit` does not get one.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from dpfix.analysis.model.accesses import assigned_names
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.ownership import Owner
from dpfix.analysis.model.vocabulary import How, Kind, Use, only
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Function, scope_of
from dpfix.editing import edits
from dpfix.editing.support import Support
from dpfix.findings import Fix
from dpfix.transforms.form import Form, brief, require
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import callables, loose_layers, per_replica, registering
from dpfix.transforms.shared.containers import Container, containers
from dpfix.transforms.shared.module_list import MODULE_LIST


def check(facts: Facts) -> Iterator[Hazard]:
    for container in containers(facts):
        if container.loose(facts) and not container.owned_by(Owner.ANOTHER):
            yield Hazard(
                [holding.store for holding in container.holdings if holding.owned_by(Owner.NOBODY)],
                f"`{container.attribute.name}` holds unregistered modules or parameters, "
                "so every replica uses the originals on the first device",
                "register them in an `nn.ModuleList` or `nn.ModuleDict`; if they must stay out of "
                "checkpoints, register them and drop their keys in a `state_dict` hook",
                [MODULE_LIST, BY_NAME],
                container,
            )


def _last_statement(container: Container) -> ast.stmt:
    """The end of the block that assigns the container, where it must be complete."""
    return edits.block_of(syntax.statement_of(container.holdings[0].store))[-1]


def _register_by_name(facts: Facts, container: Container) -> Fix:
    """The container stays what it is, and each element also gets a name of its own."""
    attribute, store, last = (
        container.attribute,
        container.holdings[0].store,
        _last_statement(container),
    )
    loose_layers.check(facts, container, before=last)
    init = scope_of(store)
    is_straight = init.name == "__init__" and not init.index.returns and not syntax.loops(store)
    require(
        is_straight, "a registered container cannot stand for it, and no one place completes it"
    )
    assert isinstance(init, Function) and init.receiver
    registering.check_is_ready(facts, last)
    found = loose_layers.elements(facts, container)
    layers = [value for value, _ in found if value.kind is not Kind.FUNCTION]
    for value, path in found:
        is_function = value.kind is Kind.FUNCTION and not callables.is_bound(facts, value)
        require(
            is_function or value.kind in (Kind.MODULE, Kind.PARAMETER),
            f"`{brief(value.node)}` may be no module",
        )
        require(len(path) == 1, "it is nested in a way that registered containers cannot be")
    require(
        only(layers, Kind.MODULE) or only(layers, Kind.PARAMETER),
        "it mixes parameters with modules",
    )
    wholes = [
        given for value in facts.certain.values(store) for given in facts.certain.given(value)
    ]
    require(
        only(wholes, Kind.DICT) or only(wholes, Kind.LIST, Kind.TUPLE),
        "it may be no list, tuple or dict",
    )

    me, prefix = init.receiver.arg, attribute.name.strip("_")
    family = facts.classes.family(attribute.cls)
    taken = [
        name
        for member in family
        for name in [*assigned_names(facts.project, member), *member.index.bindings]
    ]
    require(
        not any(re.fullmatch(rf"{prefix}_\d+", name or "") for name in taken),
        f"names like `{prefix}_0` are taken",
    )
    index, item = (
        _unused(name, init)
        for name in ("index", "layer" if only(layers, Kind.MODULE) else "parameter")
    )
    require(
        not variables.visible("enumerate", last),
        "the file uses the name `enumerate` for something else",
    )
    support = Support(facts.names, store)
    is_module = only(layers, Kind.MODULE)
    body = f'{me}.{"add_module" if is_module else "register_parameter"}(f"{prefix}_{{{index}}}", {item})'
    if len(layers) < len(found):
        kind = support.spell("torch.nn.Module" if is_module else "torch.nn.Parameter")
        body = f"if isinstance({item}, {kind}):\n        {body}"
    source = f"{me}.{attribute.name}" + ".values()" * only(wholes, Kind.DICT)
    loop = edits.insert_after(last, f"for {index}, {item} in enumerate({source}):\n    {body}")
    return loose_layers.finish(
        facts, container, [*support.edits, *loop, *per_replica.decorate(facts, attribute)]
    )


def _unused(name: str, function: Function) -> str:
    while any(name in s.index.bindings or name in s.index.loads for s in function.walk()):
        name += "_"
    return name


def _later_uses(facts: Facts, container: Container) -> Iterator[Use]:
    """The uses of the container, less the changes that come before its elements are registered."""
    store, last, sure = container.holdings[0].store, _last_statement(container), facts.certain
    made = [given for value in sure.values(store) for given in sure.given(value)]
    shared = (use for value in made for use in sure.follow(value.node, value.path, value.via))
    for use in [*sure.uses_of(container.attribute), *shared]:
        is_earlier = scope_of(use.at) is scope_of(store) and syntax.end(use.at) <= syntax.end(last)
        is_in_maker = any(value.via and scope_of(use.at) is scope_of(value.node) for value in made)
        if not (use.at is store or (use.how is How.MUTATE and (is_earlier or is_in_maker))):
            yield use


BY_NAME = Form(
    "registering its elements",
    _register_by_name,
    _later_uses,
    keeps={
        *(How.ITERATE, How.INDEX, How.SLICE, How.INSPECT, How.TRUTH, How.CONTAINS, How.COMPARE),
        *(How.TYPE_TEST, How.SHOW, How.NUMBER, How.OPERAND, How.DISCARD, How.EXISTS),
    },
)
RULE = Rule(__name__, __doc__, check)
