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
from dpfix.analysis.scopes import Class, code, file_of, is_self, scope_of
from dpfix.analysis.value import Kind, Value, has
from dpfix.findings import Fix
from dpfix.rewriting.edits import Decline, where
from dpfix.rewriting.registering import Registering
from dpfix.transforms.rule import Hazard, Rule

_PRETRAINED = re.compile(r"(?i)pretrained|\bload|_load|weights\s*=|\bhub\b|checkpoint")
_FROZEN = re.compile(r"\.eval\(|requires_grad_?\s*[(=]\s*False|\.train\(False|(?i:freeze)")
_INITIALISED = re.compile(
    r"\binit\.|_init\w*\(|\.(weight|bias)(\.data)?(\.\w+_\(|\s*=[^=]|\[)|load_state"
)
_ON_PURPOSE = re.compile(
    r"(?i)#.*(\bhid(e|es|den from|ing)\b|(avoid|prevent|not|n't|never|without|out of).{0,30}"
    r"(regist|sav|state.?dict|checkpoint|param|optimi|submodule|track|ModuleList|ModuleDict))"
)
_VISITS_ALL = ("apply", "modules", "named_modules", "children", "named_children")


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
    if any(isinstance(leaf.node, ast.arg) for leaf in leaves):
        raise Decline("they come from a caller that dpfix cannot see, which may own them")
    if any(not scope_of(leaf.via or leaf.node).outer for leaf in leaves):
        raise Decline("they are globals, which other models may share")
    touches = _touches(facts, attribute, leaves)
    for call in filter(None, map(tree.call_taking, touches)):
        is_built = tree.last_name(call)[:1].isupper() or has(facts.values.of(call), Kind.MODULE)
        is_elsewhere = is_built or tree.last_name(call) in torchlib.REGISTERS
        if is_elsewhere and not any(call is (leaf.via or leaf.node) for leaf in leaves):
            if not has(facts.values.of(call), Kind.DICT) and not _builds(
                facts, call, attribute.cls
            ):
                raise Decline(f"{where(call)} hands them to something that may register them too")
    handling = "\n".join(map(code, dict.fromkeys(map(tree.statement_of, touches))))
    if _FROZEN.search(handling) or any(is_hidden(facts, attribute, h) for h in holdings):
        raise Decline("they look hidden on purpose, to stay out of training and checkpoints")
    if re.search(r"\.(named_)?parameters\(|\.state_dict\(", handling):
        raise Decline("their parameters are collected by hand, and would be counted twice")
    _check_visitors(facts, attribute.cls, leaves, handling)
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
    is_pretrained = any(_PRETRAINED.search(code(leaf.via or leaf.node)) for leaf in holding.loose)
    return is_lone and (is_pretrained or (is_list and (is_only_indexed or not is_fresh)))


def _touches(facts: Facts, attribute: Attribute, leaves: list[Value]) -> list[ast.expr]:
    """The expressions that make the elements, or use them other than by calling them."""
    nodes = [alias for leaf in leaves for alias in facts.contents.aliases(leaf.via or leaf.node)]
    reads = [*attribute.reads, *facts.usage.outside(attribute.cls, attribute.name)]
    nodes += [element for read in reads for element in facts.ownership.taken_from(read)]
    return [node for node in nodes if not tree.call_of(node)]


def _builds(facts: Facts, call: ast.Call, cls: Class) -> bool:
    return any(facts.usage.is_instance(value, cls) for value in facts.values.of(call))


def _check_visitors(facts: Facts, cls: Class, leaves: list[Value], handling: str) -> None:
    """Registered layers are reached by code that visits all of a module's children."""
    bases = map(torchlib.nn_name, facts.classes.outside_bases(cls))
    if base := next((base for base in bases if base in torchlib.MODULE_CONTAINERS), None):
        raise Decline(f"the class is an `nn.{base}`, whose children are its elements")
    classes = [leaf.ref for leaf in leaves if isinstance(leaf.ref, Class)]
    insides = "\n".join(member.text for ref in classes for member in facts.classes.lineage(ref))
    makers = [facts.values.of(leaf.via.func) for leaf in leaves if isinstance(leaf.via, ast.Call)]
    insides += "\n".join(getattr(value.ref, "text", "") for values in makers for value in values)
    is_special = _PRETRAINED.search(handling + insides) or _INITIALISED.search(handling + insides)
    holders = [block.cls for block in cls.file.blocks if f"{cls.name}(" in block.text and block.cls]
    for name in (*_VISITS_ALL, "_modules", "parameters", "named_parameters"):
        owners = [*facts.classes.family(cls, name), *(holders if is_special else [])]
        for node in (node for owner in owners for node in owner.own_attributes(name)):
            if name != "parameters" and is_self(node.value) and facts.reach.runs(node):
                raise Decline(f"{where(node)} would then visit them while the model runs")
            if is_special and (
                name in _VISITS_ALL or _INITIALISED.search(code(tree.statement_of(node)))
            ):
                raise Decline(f"{where(node)} could then overwrite their initial weights")


RULE = Rule(__name__, __doc__, check_attribute=check)
