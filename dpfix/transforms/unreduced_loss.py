"""One loss for each GPU, where the script expects one number.

The wrapper joins the replicas' numbers into a vector, which `.backward()` and `.item()` refuse.

Before:

```python
class Net(nn.Module):
    def forward(self, x, y):
        return nn.functional.mse_loss(x, y)


def step(x, y):
    nn.DataParallel(Net())(x, y).backward()
```

After:

```python
class Net(nn.Module):
    def forward(self, x, y):
        return nn.functional.mse_loss(x, y)


def step(x, y):
    nn.DataParallel(Net())(x, y).mean().backward()
```

dpfix writes `.mean()` or `.sum()`, as the loss's own reduction says. Neither changes a single
number. The mean of the replicas' means is that of the batch if their shares are equal.

It declines a loss that is reduced in another way, such as a sum that is then divided, or in
several; and a value that may also be a plain number or a prediction.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import losses
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.losses import Reduction
from dpfix.analysis.model.vocabulary import How, Kind, Path, Use, has
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class
from dpfix.editing import operations as op
from dpfix.findings import Fix
from dpfix.transforms.form import Form, brief, change, require
from dpfix.transforms.rule import Hazard, Rule

_REDUCE = ("mean", "sum")
_KEEP_VALUES = ("detach", "cpu", "float", "data", "clone", "to", "scale")


class Loss(NamedTuple):
    node: ast.AST
    reductions: set[Reduction]
    makers: dict[ast.AST, ast.AST | None]
    """The calls of wrappers that give it, and each operation on the way with what goes into it."""


def check(facts: Facts) -> Iterator[Hazard]:
    wide, found = facts.project_wide, dict[ast.AST, Loss]()
    for wrapper, call in wide.wrapper_calls():
        classes = wide.wrapped_classes(wrapper)
        for path, kinds in _numbers(wide, classes).items():
            uses = list(wide.follow(call, path, carry=_is_carried, admits=_is_still_unreduced))
            for use in (each for each in uses if _needs_one(each) and facts.is_here(each.node)):
                is_number = Reduction.NONE not in kinds
                loss = found.setdefault(use.node, Loss(use.node, set(), {}))
                loss.reductions.update(kinds, _spoilt(wide, use, uses, kinds) if is_number else ())
                if _is_trained(use, uses) or _is_always_a_float(wide, classes, path):
                    steps = {each.at: each.node for each in uses if _is_carried(each)}
                    loss.makers.update({call: None, **steps})
    for node, loss in (each for each in found.items() if each[1].reductions != {Reduction.NONE}):
        yield Hazard(
            [node],
            f"`{brief(node)}` has one value for each GPU, and is used as a single number",
            f"write `{brief(node)}.mean()`, or `.sum()` if `forward` sums over its samples",
            [REDUCE],
            loss,
        )


def _numbers(facts: Facts, classes: list[Class]) -> dict[Path, set[Reduction]]:
    """Where the output has a single number. In another mode something else may stand there."""
    found: dict[Path, set[Reduction]] = defaultdict(set)
    for _, value, path in (each for cls in classes for each in facts.outputs(cls)):
        kinds = set(losses.reductions(facts, value)) if value.kind is not Kind.CONSTANT else set()
        if kinds - {Reduction.NONE}:  # A term of unknown shape may be reduced in any way.
            found[path] |= {Reduction.OTHER} if Reduction.NONE in kinds else kinds
    # A loop over all outputs also gets these, which may be whole numbers and so have no mean.
    others = (path for cls in classes for _, _, path in facts.outputs(cls) if path not in found)
    return found | {path: {Reduction.NONE} for path in others} if found else {}


def _is_always_a_float(facts: Facts, classes: list[Class], path: Path) -> bool:
    """Whether what stands in a loss's place in another mode is a layer's output too."""
    there = (value for cls in classes for _, value, at in facts.outputs(cls) if at == path)
    others = (v for v in there if losses.reductions(facts, v) == (Reduction.NONE,))
    return all(v.is_none or has(facts.called(v.node), Kind.MODULE) for v in others)


def _is_trained(use: Use, uses: list[Use]) -> bool:
    """Whether `backward` is called on it or on what it comes from, which shows a float tensor."""
    given = {b for node in variables.sources(use.node) for b in variables.definitions(node)}
    trained = [each.node for each in uses if each.name == "backward"]
    trained += [each.node for each in uses if each.at in trained and each.name in _KEEP_VALUES]
    return any(found and given.issuperset(found) for found in map(variables.definitions, trained))


def _is_carried(use: Use) -> bool:
    is_arithmetic = isinstance(use.at, ast.BinOp | ast.UnaryOp | ast.AugAssign)
    return (is_arithmetic and use.how is not How.SHOW) or use.name in _KEEP_VALUES


def _is_still_unreduced(source: ast.AST, read: ast.AST) -> bool:
    """Not after `if gpus > 1: loss = loss.mean()`, nor in the other arm of such a choice."""
    bindings = (each for each in variables.definitions(read) if each is not source)
    around: list[ast.AST] = list(filter(None, map(syntax.value_of, bindings)))
    around += [outer for outer in syntax.branches(read) if isinstance(outer, ast.If | ast.IfExp)]
    return not any(syntax.code_of(read) in _reduced_in(each) for each in around)


@syntax.kept_on_the_node
def _reduced_in(node: ast.AST) -> set[str]:
    reductions = (each for each in syntax.walk(node) if syntax.last_name(each) in _REDUCE)
    return {syntax.code_of(given) for each in reductions for given in syntax.operands(each)}


def _needs_one(use: Use) -> bool:
    is_bare = isinstance(use.at, ast.Call) and not syntax.arguments(use.at)
    is_cast = use.how is How.NUMBER and use.name == "float"
    is_tested = use.how is How.COMPARE and syntax.field_of(use.at) == "test" and use.name != "Is"
    is_formatted = use.how is How.SHOW and "%s" not in (
        syntax.string_of(getattr(use.at, "left", None)) or "%s"
    )
    is_read = is_bare and use.name in ("backward", "item")
    return not use.path and (is_read or is_cast or is_tested or is_formatted)


def _spoilt(facts: Facts, use: Use, uses: list[Use], kinds: set[Reduction]) -> Iterator[Reduction]:
    """Arithmetic on the way must not care whether the reduction comes before it or after."""
    sources = set(variables.sources(use.node))
    sources |= {syntax.parent(b) for node in sources for b in variables.definitions(node)}
    for step in (each for each in uses if each.at in sources and _is_carried(each)):
        others = [n for n in syntax.operands(step.at) if n is not step.node]
        is_factor = step.name == "Mult" or (
            step.name == "Div" and syntax.field_of(step.node) != "right"
        )
        is_scaled = is_factor and all(losses.is_setting(facts, other) for other in others)
        is_shifted = step.name in ("Add", "Sub") and kinds == {Reduction.MEAN}
        is_paired = step.name in ("Add", "Sub") and all(
            any(each.node is other for each in uses) for other in others
        )
        if not (step.name in (*_KEEP_VALUES, "USub") or is_scaled or is_shifted or is_paired):
            yield Reduction.OTHER


def _is_only_a_loss(facts: Facts, loss: Loss) -> bool:
    """A plain number has no `mean`, nor has a tensor of whole numbers."""
    nodes = [loss.node]
    for made in (value.node for node in nodes for value in facts.certain.values(node)):
        if made not in loss.makers:
            return False
        nodes += [before] if (before := loss.makers[made]) and before not in nodes else []
    return True


def _reduce(facts: Facts, loss: Loss) -> Fix:
    names = [kind.value for kind in loss.reductions]
    require(len(names) == 1 and names[0] in _REDUCE, "it is neither a plain mean nor a plain sum")
    is_trained = facts.use_at(loss.node).name == "backward"
    require(is_trained or _is_only_a_loss(facts, loss), "it may also be no loss")
    edit = change(facts, loss.node, op.CallMethod(str(names[0])))
    return Fix(f"take the {names[0]} over the GPUs", (edit,))


REDUCE = Form("reducing it", _reduce, is_inert=True)
RULE = Rule(__name__, __doc__, check, is_about_the_script=True)
