"""A parameter that is converted after it is made, as in `nn.Parameter(t).to(device)`.

A real conversion returns a plain tensor, which is never registered, trained or replicated.

Before:

```python
class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(4)).to(device)

    def forward(self, x):
        return x * self.scale
```

After:

```python
class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(4).to(device))

    def forward(self, x):
        return x * self.scale
```

The parameter now trains and adds a checkpoint key: load older checkpoints with `strict=False`.

It declines when other code assigns a plain tensor to the attribute, changes it in place, or
would initialise or optimise it differently once it is registered.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import partial

from dpfix.analysis import tensors, tree
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import file_of, scope_of
from dpfix.analysis.tensors import converted_parameter
from dpfix.analysis.value import Kind
from dpfix.findings import Fix
from dpfix.rewriting import disturbance, edits
from dpfix.rewriting.edits import Decline, where
from dpfix.transforms.rule import Hazard, Rule


def check(facts: Facts, attribute: Attribute) -> Iterator[Hazard]:
    stores = [store for store in attribute.own_stores if _conversions(facts, store)]
    if stores and not attribute.registrations and facts.reach.is_read(attribute):
        yield Hazard(
            stores,
            f"converting the parameter makes `{attribute.name}` a plain tensor, "
            "which is not trained and stays on the first device",
            "convert the data first: `nn.Parameter(t.to(device))`",
            partial(rewrite, facts, attribute, stores),
        )


def _conversions(facts: Facts, store: ast.Attribute) -> list[ast.AST]:
    made = [value.node for value in facts.values.of(store) if value.kind is Kind.TENSOR]
    return [node for node in made if converted_parameter(facts, node)]


def rewrite(facts: Facts, attribute: Attribute, stores: list[ast.Attribute]) -> Fix:
    outside = facts.usage.outside(attribute.cls, attribute.name)
    for use in [*attribute.mentions, *outside]:
        values = [v for v in facts.values.of(use) if not converted_parameter(facts, v.node)]
        is_plain = not all(value.kind is Kind.PARAMETER or value.is_none for value in values)
        if tree.is_augmented(use) or (tree.is_store(use) and is_plain):
            raise Decline(f"{where(use)} assigns it a plain tensor, which a parameter forbids")
    if attribute.class_bindings:
        raise Decline(f"the class already defines `{attribute.name}`")
    for store in stores:
        disturbance.check_can_register(facts, store)
    if any(map(facts.reach.runs, stores)):
        raise Decline("it is made anew while the model runs")
    for read in (alias for own in attribute.reads for alias in facts.contents.aliases(own)):
        is_guarded = "no_grad" in scope_of(read).text
        if (
            tensors.is_changed_in_place(read)
            and tree.last_name(tree.parent(read)) != "data"
            and not is_guarded
        ):
            raise Decline(f"{where(read)} changes it in place, which a parameter forbids")
    disturbance.check_parameters(facts, attribute)
    changes = []
    for node in (node for store in stores for node in _conversions(facts, store)):
        made = converted_parameter(facts, node)
        if not (
            isinstance(made, ast.Call)
            and tree.is_inside(made, node)
            and file_of(node) is facts.file
        ):
            raise Decline("the parameter is made in one place and converted in another")
        data = made.args[0] if made.args else tree.keyword(made, "data")
        suffix = facts.file.text[facts.file.span(made).end : facts.file.span(node).end]
        if data is None or not suffix.lstrip().startswith(".") or "#" in suffix:
            raise Decline("the conversion cannot be moved as it is written")
        if re.search(r"\b(u?int\d*|long|short|bool)\b", suffix):
            raise Decline("a parameter of whole numbers cannot require gradients")
        changes.append(edits.replace(node, "_0_", made))
        template = f"{edits.as_receiver(data)}._1_"
        changes.append(edits.replace(data, template, data, suffix.lstrip()[1:]))
    return Fix("convert the data before making the parameter", tuple(changes), (str(attribute),))


RULE = Rule(__name__, __doc__, check_attribute=check)
