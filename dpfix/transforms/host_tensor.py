"""A tensor that `forward` makes on the host, and combines with its input.

`torch.arange(n)` and `torch.from_numpy(a)` stay on the CPU, while a replica's input is on a GPU.

Before:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + torch.arange(4)
```

After:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + torch.arange(4, device=x.device)
```

Where the two met without an error before, both were on the host, so nothing changes there. If the
tensor is also needed on the host, or is made far from where it is used, it is moved where it meets
the input, as in `plain-tensor`. A layer that `forward` builds and calls at once is moved too.

It declines when nothing in reach is sure to have the partner's device. Not reported: a tensor
without dimensions, an index, one that is moved if there is a GPU, and a project that makes the GPU
torch's default.
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import guesses, library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.library import Lands
from dpfix.analysis.model.reach import is_for_export
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Place, Search, Use, has, named
from dpfix.analysis.model.weights import Weights
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import function_of, in_init, in_same_scope, own_name, scope_of
from dpfix.editing import operations as op
from dpfix.findings import Fix
from dpfix.transforms.form import Form, brief, change, needed, require, where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import moving

_MAKERS = {each.last for each in library.SIGNATURES.values() if each.lands is Lands.HOST}
_MAKERS = _MAKERS - {"cpu"} | {"as_tensor", "type"}
_LAYERS = {name.rpartition(".")[2] for name in library.LAYERS if library.is_leaf_layer(name)}


class OnHost(NamedTuple):
    call: ast.Call
    uses: list[Use]


def check(facts: Facts) -> Iterator[Hazard]:
    for call in (call for scope in facts.module.walk() for call in scope.index.calls):
        name = syntax.last_name(call)
        if name in _MAKERS and _is_on_host(facts, call):
            uses = facts.journey(call)
            met = next((use for use in uses if _meets_a_gpu(facts, use)), None)
            if met and not (_is_moved_for_gpus(facts, call, uses) or _renews_a_table(facts, uses)):
                yield Hazard(
                    [call],
                    f"`{brief(call)}` is made on the host, and {where(met.at)} combines it with a "
                    "tensor on the replica's GPU",
                    moving.advice(facts, met),
                    [ON_THE_SPOT, MOVE],
                    OnHost(call, uses),
                )
        elif (
            name in _LAYERS and (run := syntax.call_of(call)) and _is_loose_layer(facts, call, run)
        ):
            yield Hazard(
                [call],
                f"`{brief(call)}` is made on the host, but its input is on the replica's GPU",
                f"name `{brief(run.args[0])}` `h`, and add `.to(h.device)` to the layer",
                [MOVE_LAYER],
                run,
            )


def _meets_a_gpu(facts: Facts, use: Use) -> bool:
    """Not if the code may have taken the partner to the host, nor in an unknown operation."""
    if use.how is not How.MEET or moving.is_guessed(facts, use):
        return False
    names = (node for each in facts.partners(use) for node in _last_values(each))
    return "cpu" not in map(syntax.last_name, names)


def _last_values(node: ast.expr) -> list[ast.AST]:
    """What the variables in an expression were last assigned."""
    bindings = (each for part in syntax.walk(node) for each in variables.definitions(part))
    return list(filter(None, map(syntax.value_of, bindings)))


def _is_on_host(facts: Facts, call: ast.Call) -> bool:
    """The tests that cost least come first."""
    is_open = any(keyword.arg in (None, "device", "out") for keyword in call.keywords)
    if is_open or not function_of(call) or in_init(call) or facts.use_at(call).how is How.MOVE:
        return False
    is_default = syntax.is_in_header(call)
    if is_default or is_for_export(call) or not (_may_run(facts, call) and facts.may_meet(call)):
        return False
    return facts.runs(call) and facts.places(call) == (Place.HOST,)


def _may_run(facts: Facts, call: ast.Call) -> bool:
    """Code that only prepares data is in no Module and beside none, and is not searched for."""
    owner = scope_of(call).owner
    return not owner or facts.is_module(owner) or facts.runs(call, Search.NEAR)


def _is_moved_for_gpus(facts: Facts, call: ast.Call, uses: list[Use]) -> bool:
    """`if x.is_cuda: t = t.cuda()` and its like leave the tensor on the host only without a GPU."""
    moves = [use.at for use in uses if use.how is How.MOVE]
    made = [call, *(use.node for use in uses if use.how is How.MEET)]
    tests = [n for each in made for test in syntax.conditions(each) for n in syntax.walk(test)]
    # An input that is an array is not split, so converting one is no case for replicas either.
    is_tested = any(guesses.names_gpu(n) or n == "ndarray" for n in map(syntax.last_name, tests))
    return is_tested or any(map(syntax.conditions, moves)) or facts.defaults_to_gpu(call)


def _renews_a_table(facts: Facts, uses: list[Use]) -> bool:
    """What the constructor stores too is for `plain-tensor`."""
    for use in (use for use in uses if use.how is How.STORE and own_name(use.at)):
        cls = scope_of(use.at).owner
        stores = facts.own_stores(Attribute(cls, use.name)) if cls else ()
        if any(in_init(store) and has(facts.values(store), Kind.TENSOR) for store in stores):
            return True
    return False


def _is_loose_layer(facts: Facts, made: ast.Call, run: ast.Call) -> bool:
    layers = [v for v in facts.values(made) if v.dotted in library.LAYERS]
    if not any(facts.weights_of(v) is Weights.SAVED and "Loss" not in v.dotted for v in layers):
        return False
    is_fed = run.args and facts.runs(run) and facts.is_on_replica(run.args[0])
    return bool(is_fed) and not syntax.keyword(made, "device") and not facts.defaults_to_gpu(made)


def _make_there(facts: Facts, made: OnHost) -> Fix:
    call, uses = made
    require(not facts.uses_fx, "fx cannot make a tensor on the device of a stand-in")
    met = [use for use in uses if use.how is How.MEET and in_same_scope(use.at, call)]
    is_sure = any(variables.is_inevitable(use.at, call, is_loop_run=True) for use in met)
    require(is_sure, "it may meet no tensor of the replica")
    names = (moving.name_at(facts, use, call) for use in met)
    device = f"{needed(next(filter(None, names), None), 'no tensor has its device yet')}.device"
    name = syntax.last_name(call)
    is_shared = name in library.SHARES_AN_ARRAY
    require(not (is_shared and How.MUTATE in (use.how for use in uses)), "it changes its array")
    return moving.made_on(facts, call, device)


def _all_uses(facts: Facts, made: OnHost) -> Iterator[Use]:
    for use in made.uses:
        moving.check_meeting(facts, use)
        yield use


def _move(facts: Facts, made: OnHost) -> Fix:
    uses = [use for use in made.uses if not (use.how is How.STORE and own_name(use.at))]
    return moving.MOVE.plan(facts, moving.Journey(brief(made.call), uses, is_on_host=True))


def _move_layer(facts: Facts, run: ast.Call) -> Fix:
    given = needed(facts.certain.simple_part(run.args[0]), "no variable is sure to have its device")
    return Fix("move the layer", (change(facts, run.func, op.CallMethod("to", f"{given}.device")),))


ON_THE_SPOT = Form(
    "a tensor on the replica's device",
    _make_there,
    _all_uses,
    keeps={
        *(How.MEET, How.INSPECT, How.TRUTH, How.NUMBER, How.DISCARD, How.ITERATE, How.MUTATE),
        *(How.RETURN, How.STORE, How.MOVE, How.SHOW, How.ANY_DEVICE),
        *named(How.ATTRIBUTE, "data T"),
    },
)
MOVE = Form("a move", _move, is_inert=True)
MOVE_LAYER = Form("a move", _move_layer, is_inert=True)
RULE = Rule(__name__, __doc__, check)
