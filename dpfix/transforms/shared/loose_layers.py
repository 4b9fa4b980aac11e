"""What must hold of the layers in a plain container before they are registered."""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import guesses, library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.ownership import Holding, Owner
from dpfix.analysis.model.results import wrapped_by
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    How,
    Kind,
    Path,
    Pattern,
    Place,
    Search,
    Use,
    Value,
    classes_of,
    functions_of,
    has,
    named,
)
from dpfix.analysis.model.weights import Weights
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import file_of, function_of
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Decline, account, brief, require, where
from dpfix.transforms.shared import originals, registering
from dpfix.transforms.shared.containers import Container

_HIDDEN = "they look hidden on purpose, to stay out of training and checkpoints"
_MOST_STEPS = 100
_CALLED_BY_PARENTS = {
    "train",
    "apply",
    "_apply",
    "state_dict",
    "named_modules",
    "__eq__",
    "__hash__",
}
_FREEZES = {"eval", "requires_grad", "requires_grad_"}

_KEPT: set[Pattern] = {
    *(How.CALL, How.METHOD, How.ATTRIBUTE, How.INSPECT, How.TRUTH, How.TYPE_TEST),
    *(How.SHOW, How.DISCARD, How.OPERAND, How.ANY_DEVICE, How.INITIALISE, How.MUTATE, How.MOVE),
    *(How.NUMBER, How.ITERATE, *named(How.COMPARE, "Is IsNot Eq NotEq In NotIn index count")),
    (How.COMPARE, ""),
}
"""What may happen to a layer. It is no one else's, and no one trains or saves it by hand."""


def elements(facts: Facts, container: Container) -> list[tuple[Value, Path]]:
    """Everything that the attribute can ever hold, but `None`."""
    sure, found = facts.certain, dict[tuple[Value, Path], None]()
    writes = [a.value for a in sure.accesses(container.attribute, Search.PROJECT) if a.value]
    pending: list[tuple[Value, Path]] = [(v, ()) for write in writes for v in sure.values(write)]
    for value, outer in pending:
        for leaf, path in sure.leaves(sure.given(value)):
            if sure.given(leaf) == (leaf,) or len(pending) > _MOST_STEPS:
                found[leaf, outer + path] = None
            else:
                pending.append((leaf, outer + path))
    return [(_as_seen(container, leaf), path) for leaf, path in found if not leaf.is_none]


def _as_seen(container: Container, value: Value) -> Value:
    """What a factory out of sight gives is taken for a layer, once a run has shown one there."""
    is_made = value.kind is Kind.UNKNOWN and isinstance(value.node, ast.Call) and not value.whole
    return value._replace(kind=Kind.MODULE) if container.is_seen and is_made else value


def check(facts: Facts, container: Container, before: ast.AST | None = None) -> None:
    cls = container.attribute.cls
    registering.check_class(facts, container.attribute)
    require(not any(_is_hidden(facts, container, each) for each in container.holdings), _HIDDEN)
    require(not facts.is_split(cls), "the model is spread over several devices")
    layers = [value for value, _ in elements(facts, container) if value.is_layer]
    if container.loose(facts):
        is_mixed = container.owned_by(Owner.ITSELF)
        require(not is_mixed, "some of them are already registered, and would be saved twice")
        is_unscripted = all(
            _is_hidden_from_torchscript(facts, read)
            for read in facts.replica_reads(container.attribute)
        )
        require(not (is_unscripted and classes_of(layers)), "TorchScript would now compile them")
        for layer in layers:
            _check_is_fresh(facts, layer)
            account(_uses(facts, container, layer), _KEPT, "registering")
    originals.check_layers(facts, layers)
    for member in (each for own in classes_of(layers) for each in facts.classes.lineage(own)):
        for name in sorted(_CALLED_BY_PARENTS & member.index.bindings.keys()):
            raise Decline(f"their parent would now call `{member.name}.{name}`")
    kinds = [Kind.MODULE, Kind.BUFFER] if has(layers, Kind.MODULE) else []
    registering.check_visits(facts, cls, [*kinds, Kind.PARAMETER], before)


def finish(facts: Facts, container: Container, edits: list[Edit]) -> Fix:
    """The fix, which announces new checkpoint keys exactly if there are any."""
    weights = [facts.weights_of(value) for value, _ in elements(facts, container)]
    summary = f"register what `{container.attribute.name}` holds"
    if Weights.SAVED in weights or container.is_seen:
        return registering.announce(facts, container.attribute, summary, edits)
    require(
        Weights.UNKNOWN not in weights, "dpfix cannot tell whether they would add checkpoint keys"
    )
    return Fix(summary, tuple(edits))


def _check_is_fresh(facts: Facts, layer: Value) -> None:
    """Weights that are also registered elsewhere would be saved twice."""
    made = layer.node
    is_own = isinstance(made, ast.Call) and function_of(made) and not layer.whole
    require(is_own, f"`{brief(made)}` may belong to another model")
    assert isinstance(made, ast.Call)
    makers = [made, *(each.node for each in facts.origins(made.func) if wrapped_by(each))]
    given = [a for call in makers if isinstance(call, ast.Call) for a in syntax.arguments(call)]
    passed = [value._replace(via=layer.via) for each in given for value in facts.values(each)]
    for value, _ in facts.leaves(value for each in passed for value in facts.given(each)):
        require(
            not _is_shared(facts, value), f"{where(made)} wraps layers that are already registered"
        )
    for argument in syntax.arguments(made):  # A child of a module out of sight is known by its use.
        is_child = any(
            value.whole and value.kind is Kind.UNKNOWN for value in facts.values(argument)
        )
        is_run = is_child and any(
            use.how in (How.CALL, How.REGISTER) for use in facts.follow(argument)
        )
        require(not is_run, f"{where(made)} wraps a part of another module")
    is_trained = facts.truths(syntax.argument(made, 1, "requires_grad"), True) == {True}
    require(layer.kind is Kind.MODULE or is_trained, _HIDDEN)
    require(not _is_frozen_inside(facts, layer), _HIDDEN)


def _is_shared(facts: Facts, value: Value) -> bool:
    if not value.is_layer:
        return False
    uses = facts.follow(value.node, value.path, value.via)
    is_stored = any(use.how is How.STORE and not use.calls and not use.path for use in uses)
    return bool(is_stored or value.is_self or value.whole or not function_of(value.node))


def _is_frozen_inside(facts: Facts, layer: Value) -> bool:
    nodes = [node for call in (*layer.via, layer.node) for node in syntax.walk(call)]
    words = [syntax.last_name(node) for node in nodes if isinstance(node, ast.Call)]
    words += [keyword.arg or "" for keyword in getattr(layer.node, "keywords", [])]
    inits = [
        c.method("__init__") for cls in classes_of([layer]) for c in facts.classes.lineage(cls)
    ]
    names = [name for init in inits if init for name in init.index.attributes]
    return any(map(guesses.names_pretrained, words + names)) or not _FREEZES.isdisjoint(names)


def _uses(facts: Facts, container: Container, layer: Value) -> Iterator[Use]:
    for use in facts.certain.deep_uses(layer.node, layer.path, layer.via):
        is_frozen = use.how is How.SET_MODE or (use.how, use.name) == (How.MUTATE, "requires_grad")
        require(not (is_frozen or guesses.names_pretrained(use.name)), _HIDDEN)
        originals.check_use(facts, use, [layer])
        is_on_host = use.name == "cpu" or _is_fed_elsewhere(facts, use)
        reason = f"{where(use.node)} runs them on one device, which a registered layer would leave"
        require(not is_on_host, reason)
        if use.how is How.VISIT:
            yield from facts.certain.visited(use)
        elif use.how is How.METHOD and use.name in library.MODULE_ATTRIBUTES:
            yield use._replace(how=How.VISIT)
        elif use.how is How.MUTATE and _is_given_weights(facts, use):
            yield use._replace(how=How.TIE)
        elif not (use.how is How.STORE and use.path and use.name == container.attribute.name):
            yield use


def _is_given_weights(facts: Facts, change: Use) -> bool:
    """`layer.weight = other.weight`, `layer.owner = self` and their like."""
    given = change.at.args[-1:] if isinstance(change.at, ast.Call) else [change.at]
    if change.name == "data" or change.name.endswith("_") or isinstance(change.at, ast.Subscript):
        return False
    values = [v for node in given for v in facts.origins(node) if v.kind is not Kind.CONSTANT]
    is_new = change.name not in library.WEIGHTS and any(value.is_layer for value in values)
    is_weight = library.WEIGHTS & {change.name, *(syntax.last_name(v.node) for v in values)}
    is_foreign = any(v.is_argument or (v.whole and (v.is_layer or is_weight)) for v in values)
    return is_new or is_foreign or change.name == "register_buffer"


def _is_hidden_from_torchscript(facts: Facts, read: ast.AST, depth: int = 3) -> bool:
    function = function_of(read)
    tests = [node for test in syntax.conditions(read) for node in syntax.walk(test)]
    if "is_scripting" in map(syntax.last_name, tests) or not function:
        return True
    calls = (
        [use.at for use, callee in facts.calls(function, Search.NEAR) if callee] if depth else []
    )
    is_helper = calls and all(_is_hidden_from_torchscript(facts, call, depth - 1) for call in calls)
    return function.is_marked("unused", "ignore") or bool(
        is_helper and not facts.is_entry(function)
    )


def _is_fed_elsewhere(facts: Facts, use: Use) -> bool:
    """Whether a layer gets tensors on the host, or on a device that another file chooses."""
    given = list(facts.partners(use)) if use.how in (How.CALL, How.OPERAND) else []
    if any(facts.places(node) == (Place.REPLICA,) for node in given):
        given = []  # What stays behind is for `plain-tensor`.
    for cls in classes_of(facts.called(use.at)) if use.how is How.CALL else ():
        given += [
            c.args[0] for c in cls.all_calls() if c.args and has(facts.called(c), Kind.MODULE)
        ]
    for node in (each for each in given if not facts.is_host_scalar(each)):
        helpers = [
            f for source in variables.sources(node) for f in functions_of(facts.called(source))
        ]
        is_sent = Place.REMEMBERED in facts.places(node) and any(
            f.module is not facts.module for f in helpers
        )
        if is_sent or facts.places(node) in ((Place.HOST,), (Place.FIXED,)):
            return True
    return False


def _is_hidden(facts: Facts, container: Container, holding: Holding) -> bool:
    statement, file = syntax.statement_of(holding.store), file_of(holding.store)
    first, last = statement.lineno, syntax.end(statement)[0]
    while file.line(first - 1).strip() == file.comments.get(first - 1):
        first -= 1
    if any(guesses.says_hidden(file.comments.get(line, "")) for line in range(first, last + 1)):
        return True
    plain = [value for value in facts.values(holding.store) if value.kind in CONTAINERS]
    if not (plain and all(_is_lone(facts, value) for value in plain)):
        return False
    reads = facts.reads(container.attribute, Search.NEAR)
    is_only_indexed = all(isinstance(syntax.parent(read), ast.Subscript) for read in reads)
    return is_only_indexed or not all(
        each.value.dotted in library.LAYERS for each in holding.layers
    )


def _is_lone(facts: Facts, value: Value) -> bool:
    """`[model]` is the usual way to keep a module from being registered."""
    parts = getattr(value.node, "elts", [])
    return len(parts) == 1 and not syntax.has_star(parts) and not facts.changes(value)
