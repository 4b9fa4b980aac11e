"""Padding to the longest row of a replica's share, in a wrapped model.

Each replica pads to another length, so the outputs cannot be joined, or no longer fit a mask.

Before:

```python
class Net(nn.Module):
    def forward(self, x, lengths):
        packed = nn.utils.rnn.pack_padded_sequence(x, lengths.cpu(), batch_first=True)
        return nn.utils.rnn.pad_packed_sequence(packed, batch_first=True)[0]


def encode(x, lengths):
    return nn.DataParallel(Net())(x, lengths)
```

After, with `--unsafe-fixes`:

```python
class Net(nn.Module):
    def forward(self, x, lengths):
        packed = nn.utils.rnn.pack_padded_sequence(x, lengths.cpu(), batch_first=True)
        return nn.utils.rnn.pad_packed_sequence(
            packed, batch_first=True, total_length=x.size(1)
        )[0]


def encode(x, lengths):
    return nn.DataParallel(Net())(x, lengths)
```

The fix is unsafe: the output then keeps the input's padding, even past the longest row.
`pad_sequence` has no such argument, and is only reported. Padding that is reduced away is not.
"""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import library, outputs
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import How, Use, classes_of
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, scope_of
from dpfix.editing import edits
from dpfix.editing import operations as op
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Form, brief, change, needed, require
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import wrapping


def check(facts: Facts) -> Iterator[Hazard]:
    names = (name.rpartition(".")[2] for name in library.PADDINGS)
    if not (calls := [call for name in names for call in facts.module.calls_named(name)]):
        return
    wide, models = facts.project_wide, wrapping.wrapped_models(facts, RULE.name)
    values = (value for cls in models for _, value, _ in wide.outputs(cls))
    returned = {call for value in values for call in outputs.paddings(wide, value)}
    for call in calls:
        if call in returned or (_meets_an_input(facts, call) and _is_inside(wide, call, models)):
            yield Hazard(
                [call],
                f"`{syntax.last_name(call)}` pads to the longest row of each replica's share, "
                "so its length is not that of the batch",
                "pad to the input's own length, with `total_length=` or `nn.functional.pad`",
                [TOTAL_LENGTH],
                call,
            )


def _is_inside(facts: Facts, call: ast.Call, models: list[Class]) -> bool:
    wrapped = (wrapper for wrapper, _ in facts.wrapper_calls())
    parts = [cls for wrapper in wrapped for cls in classes_of(facts.wrapped_parts(wrapper))]
    return any(scope_of(call).owner in facts.classes.lineage(cls) for cls in (*models, *parts))


def _meets_an_input(facts: Facts, call: ast.Call) -> bool:
    """Whether it is combined, element by element, with something as long as the whole batch."""

    def is_padded(node: ast.AST) -> bool:
        return any(call in outputs.paddings(facts, value) for value in facts.values(node))

    def keeps_length(use: Use) -> bool:
        return is_padded(use.at)

    for use in facts.follow(call, (0,), carry=keeps_length) if facts.runs(call) else ():
        is_paired = use.name in ("Add", "Mult", "masked_fill") and use.how is How.OPERAND
        for other in facts.partners(use) if is_paired and is_padded(use.node) else ():
            sources = list(variables.sources(other))
            called = set(map(syntax.last_name, sources))
            is_given = any(v.is_argument for n in sources for v in facts.values(n))
            is_cut = any(isinstance(n, ast.Subscript) for n in sources)
            if is_given and not is_cut and called.isdisjoint(("max", syntax.last_name(call))):
                return True
    return False


def _total_length(facts: Facts, call: ast.Call) -> Fix:
    require(syntax.last_name(call) != "pad_sequence", "`pad_sequence` takes no length")
    packs = [n for n in variables.sources(call) if syntax.last_name(n) == "pack_padded_sequence"]
    packs = [each for each in packs if isinstance(each, ast.Call)]
    require(len(packs) == 1 and not syntax.is_spread(call), "no one call in sight packs its input")
    padded = needed(syntax.argument(packs[0], 0, "input"), "its arguments are spread")
    flag = syntax.argument(packs[0], 2, "batch_first") or ast.Constant(False)
    dim = int(bool(flag.value)) if isinstance(flag, ast.Constant) else f"int({ast.unparse(flag)})"
    while isinstance(padded, ast.Subscript) and isinstance(padded.slice, ast.Name) and dim == 1:
        padded = padded.value  # Its rows are only put in order.
    require(isinstance(padded, ast.Name), f"`{brief(padded)}` would be computed twice")
    assert isinstance(padded, ast.Name)
    length, changes = f"{padded.id}.size({dim})", list[Edit]()
    if variables.visible(padded.id, call) != variables.definitions(padded):
        name = scope_of(call).unused_name("total_length")
        changes, length = (
            edits.insert_before(syntax.statement_of(padded), f"{name} = {length}"),
            name,
        )
        require(variables.is_inevitable(padded, call), "it is packed only on some paths")
    changes.append(change(facts, call, op.AddKeyword("total_length", length)))
    return Fix("pad to the input's length", tuple(changes))


TOTAL_LENGTH = Form(
    "a fixed length",
    _total_length,
    changes="the output keeps the input's padding, even past the longest row",
)
RULE = Rule(__name__, __doc__, check, rewrites=False, has_unsafe_fix=True, is_about_the_script=True)
