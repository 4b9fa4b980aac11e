"""`forward` of a wrapped model returns a number, a string, an object or a tensor on the host.

The wrapper can join only tensors on a GPU, in tuples, lists and dicts, and `None`.

Before:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x), torch.empty(0)


def predict(x):
    return nn.DataParallel(Net())(x)
```

After:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x), torch.empty(0, device=x.device)


def predict(x):
    return nn.DataParallel(Net())(x)
```

dpfix rewrites a placeholder that is made on the host and only returned. For the rest the callers
would have to change. A model that nothing wraps is not reported, nor one whose wrapper gathers in
its own way.
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import guesses, library
from dpfix.analysis.model.anchors import WEIGHTS
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import How, Kind, Path, Place, Search, Use, Value, has
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, in_same_scope, scope_of
from dpfix.findings import Fix
from dpfix.transforms.form import Form, brief, needed, require
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import moving, wrapping

_ONLY = "and `DataParallel` gathers only tensors on a GPU"


class Placeholder(NamedTuple):
    made: ast.AST
    cls: Class
    path: Path


def check(facts: Facts) -> Iterator[Hazard]:
    wide, found = facts.project_wide, dict[ast.AST, Hazard]()
    for cls in wrapping.wrapped_models(facts, RULE.name):
        for result, value, path in wide.outputs(cls):
            site = value.node if in_same_scope(value.node, result) else result
            site = result if isinstance(site, ast.arg) else site
            if _is_on_host(wide, value):
                site = value.node if facts.runs(value.node) else site
                hazard = _on_host(site, value.node, cls, path)
            elif (what := _kind_of(wide, value)) and not wrapping.is_switched_off(
                facts, result, cls
            ):
                advice = (
                    "return it as a tensor on the input's device, or in a tuple or dict of such"
                )
                message = f"`forward` may return {what}, `{brief(value.node)}`, {_ONLY}"
                hazard = Hazard([site], message, advice, "its callers would get something else")
            else:
                continue
            found[site] = hazard
        for result in dict.fromkeys(result for result, _, _ in wide.outputs(cls)):
            moved = (variables.sole_value(each) for each in syntax.elements(result))
            found |= {n: _on_host(n, n, cls, ()) for n in moved if syntax.last_name(n) == "cpu"}
    yield from (hazard for site, hazard in found.items() if facts.is_here(site))


def _on_host(site: ast.AST, made: ast.AST, cls: Class, path: Path) -> Hazard:
    message = f"`{brief(made)}` is returned on the host, {_ONLY}"
    advice = "make it on an input's device, and leave `.cpu()` to the caller"
    return Hazard([site], message, advice, [THERE], Placeholder(made, cls, path))


def _is_on_host(facts: Facts, value: Value) -> bool:
    if value.kind is not Kind.TENSOR or value.path or facts.defaults_to_gpu(value.node):
        return False
    # One that is computed on is for `host-tensor`, and one that is moved may be so only for GPUs.
    others = (How.MOVE, How.OPERAND, How.MUTATE)
    is_final = not any(use.how in others for use in facts.follow(value.node) if facts.runs(use.at))
    return facts.places(value.node) == (Place.HOST,) and is_final


def _kind_of(facts: Facts, value: Value) -> str:
    if value.kind is Kind.OBJECT and isinstance(value.ref, Class):
        bases = (b for cls in facts.classes.lineage(value.ref) for b in facts.classes.bases(cls))
        is_plain = all(isinstance(base, Class) or base == "builtins.object" for base in bases)
        return "an object" * (is_plain and not facts.classes.method(value.ref, "__iter__"))
    if isinstance(value.node, ast.Call) and not value.path:
        if facts.names.dotted(value.node.func).startswith(library.DISTRIBUTIONS):
            return "an object" * guesses.names_class(syntax.last_name(value.node))
    if has(facts.called(value.node), Kind.CONSTANT):
        return ""  # `total.mean()` is taken for a number only since `total` starts as one.
    if value.kind is not Kind.CONSTANT or value.is_none or _only_starts_a_loop(value):
        return ""
    return "a string" if syntax.string_of(value.node) is not None else "a number or an array"


def _only_starts_a_loop(value: Value) -> bool:
    """`total = 0`, to which a loop adds."""
    statement, index = syntax.statement_of(value.node), scope_of(value.node).index
    targets = (node for node in syntax.walk(statement) if syntax.is_store(node))
    names = {name.id for node in targets if isinstance(name := syntax.root_of(node), ast.Name)}
    mentions = (n for name in names for n in (*index.bindings[name], *index.loads[name]))
    return any(syntax.loops(node) - syntax.loops(statement) for node in mentions)


def _make_there(facts: Facts, placeholder: Placeholder) -> Fix:
    made, call = placeholder.made, facts.library_call(placeholder.made)
    is_new = (
        call and call.lands is library.Lands.HOST and call.last not in ("cpu", "type", "from_numpy")
    )
    require(is_new and facts.runs(made), "the caller may need it on the host")
    require(not facts.is_traced, "the project traces a model, in which an input's device is frozen")
    is_data = call and (call.rank is library.Rank.VECTOR or guesses.names_random(call.name))
    require(not is_data, "it is no placeholder, and each replica would make its own")
    is_told = any(k.arg in (None, "device", "generator") for k in getattr(made, "keywords", []))
    require(not is_told, "the call says where it is to be made")
    name = needed(facts.certain.name_beside(made, WEIGHTS), "no input is sure to be on the GPU")
    return moving.made_on(facts, made, f"{name}.device")


def _uses(facts: Facts, placeholder: Placeholder) -> Iterator[Use]:
    """What the model's callers do with it. On one GPU they used to get it on the host."""
    wide, (made, cls, path) = facts.project_wide, placeholder
    calls: list[ast.AST] = [*wrapping.wrapped_calls(facts, cls)]
    for built in filter(None, map(syntax.call_of, wide.class_mentions(cls, Search.PROJECT))):
        calls += [use.at for use in wide.follow(built) if use.how is How.CALL]
    yield from wide.follow(made)
    for use in (use for call in calls for use in wide.follow(call, path)):
        # The caller gets one for each GPU, which is no single number.
        is_tested = use.how is How.TRUTH and not syntax.is_identity_test(use.at)
        yield use._replace(how=How.TO_HOST) if use.name == "item" or is_tested else use


THERE = Form(
    "a tensor on the GPU",
    _make_there,
    _uses,
    keeps={
        *(How.DISCARD, How.RETURN, How.STORE, How.INSPECT, How.TRUTH, How.TYPE_TEST, How.SHOW),
        How.MOVE,
    },
)
RULE = Rule(__name__, __doc__, check, is_about_the_script=True)
