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
from functools import partial

from dpfix.analysis import torchlib, tree
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.contents import addition
from dpfix.analysis.facts import Facts
from dpfix.analysis.ownership import Holding
from dpfix.analysis.scopes import code, file_of
from dpfix.findings import Fix
from dpfix.rewriting import disturbance
from dpfix.rewriting.edits import Decline
from dpfix.rewriting.registering import Registering
from dpfix.transforms.rule import Hazard, Rule

_ON_PURPOSE = re.compile(
    r"(?i)#.*(\bhid(e|es|den from|ing)\b|(avoid|prevent|not|n't|never|without|out of).{0,30}"
    r"(regist|sav|state.?dict|checkpoint|param|optimi|submodule|track|ModuleList|ModuleDict))"
)


def check(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    holdings = facts.ownership.holdings(attribute)
    loose = [holding for holding in holdings if holding.loose and not holding.borrowed]
    leaves = [leaf for holding in loose for leaf in holding.loose]
    is_weightless = all(facts.ownership.is_weightless(leaf) for leaf in leaves)
    if loose and not (is_weightless and any(holding.registered for holding in loose)):
        yield Hazard(
            [holding.store for holding in loose],
            f"`{attribute.name}` holds unregistered modules or parameters, "
            "so every replica uses the originals on the first device",
            "register them in an `nn.ModuleList` or `nn.ModuleDict`; if they must stay out of "
            "checkpoints, register them and drop their keys in a `state_dict` hook",
            partial(rewrite, facts, attribute, holdings, is_weightless),
            is_weightless,
        )


def rewrite(facts: Facts, attribute: Attribute, holdings: list[Holding], weightless: bool) -> Fix:
    if any(holding.registered or holding.borrowed for holding in holdings):
        raise Decline("some of them are already registered, and would be saved twice")
    leaves = [leaf for holding in holdings for leaf in holding.loose]
    if any(is_hidden(facts, attribute, holding) for holding in holdings):
        raise Decline("they look hidden on purpose, to stay out of training and checkpoints")
    disturbance.check_layers(facts, attribute, leaves)
    plan = Registering(facts, attribute, holdings)
    return Fix(
        f"register what `{attribute.name}` holds",
        tuple(plan.edits),
        () if weightless else (str(attribute),),
        plan.support.edits,
    )


def is_hidden(facts: Facts, attribute: Attribute, holding: Holding) -> bool:
    file, line = file_of(holding.store), holding.store.lineno
    if _ON_PURPOSE.search("\n".join(file.line(n) for n in range(max(line - 2, 1), line + 1))):
        return True
    displays = [value.node for value in holding.containers]
    is_lone = all(
        len(getattr(node, "elts", None) or getattr(node, "values", ())) == 1
        and not tree.find_all(node, ast.Starred)
        and not any(map(addition, facts.contents.aliases(node)))
        for node in displays
    )
    is_only_indexed = all(isinstance(tree.parent(read), ast.Subscript) for read in attribute.reads)
    is_fresh = all(torchlib.nn_name(leaf.dotted) for leaf in holding.loose)
    is_list = not any(isinstance(node, ast.Dict) for node in displays)
    is_pretrained = any(
        disturbance.PRETRAINED.search(code(leaf.via or leaf.node)) for leaf in holding.loose
    )
    return is_lone and (is_pretrained or (is_list and (is_only_indexed or not is_fresh)))


RULE = Rule(__name__, __doc__, check_attribute=check)
