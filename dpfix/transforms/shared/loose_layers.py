"""What must hold of the layers in a plain container before they are registered."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dpfix.analysis.model import guesses, library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.ownership import Owner
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    How,
    Kind,
    Path,
    Place,
    Search,
    Use,
    Value,
    has,
)
from dpfix.analysis.model.weights import Weights
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, file_of, function_of, scope_of
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import account, brief, require, where
from dpfix.transforms.shared import registering
from dpfix.transforms.shared.containers import Container

_HIDDEN = "they look hidden on purpose, to stay out of training and checkpoints"
_KEPT = {
    *(How.CALL, How.METHOD, How.ATTRIBUTE, How.INSPECT, How.TRUTH, How.TYPE_TEST),
    *(
        (How.COMPARE, name)
        for name in ("", "Is", "IsNot", "Eq", "NotEq", "In", "NotIn", "index", "count", "remove")
    ),
    *(How.SHOW, How.DISCARD, How.OPERAND, How.ANY_DEVICE, How.INITIALISE, How.MUTATE, How.MOVE),
    *(How.NUMBER, How.ITERATE, (How.VISIT, "apply")),
}
"""What may happen to a layer. It is no one else's, and no one trains or saves it by hand."""


def elements(facts: Facts, container: Container) -> list[tuple[Value, Path]]:
    """Everything that the attribute can ever hold, but `None`."""
    sure = facts.certain
    writes = [a.value for a in sure.accesses(container.attribute, Search.PROJECT) if a.value]
    pending = [(value, ()) for write in writes for value in sure.values(write)]
    found: dict[tuple[Value, Path], None] = {}
    for value, outer in pending:
        for leaf, path in sure.leaves(sure.given(value)):
            is_resolved = sure.given(leaf) == (leaf,) or len(pending) > 100
            if is_resolved:
                found[leaf, outer + path] = None
            else:
                pending.append((leaf, outer + path))  # type: ignore[arg-type]
    return [(leaf, path) for leaf, path in found if not leaf.is_none]


def check(facts: Facts, container: Container, before: ast.AST | None = None) -> None:
    attribute = container.attribute
    registering.check_class(facts, attribute.cls)
    require(not _is_hidden(facts, container), _HIDDEN)
    require(not facts.is_split(attribute.cls), "the model is spread over several devices")
    layers = [
        (v, path)
        for v, path in elements(facts, container)
        if v.kind in (Kind.MODULE, Kind.PARAMETER)
    ]
    if container.loose(facts):
        require(
            not container.owned_by(Owner.ITSELF),
            "some of them are already registered, and would be saved twice",
        )
        for layer, _ in layers:
            _check_is_fresh(facts, layer)
            account(_uses(facts, container, layer), _KEPT, "registering")
    kinds = [Kind.MODULE, Kind.BUFFER] if has((v for v, _ in layers), Kind.MODULE) else []
    registering.check_visits(facts, attribute.cls, [*kinds, Kind.PARAMETER], before)


def finish(facts: Facts, container: Container, edits: list[Edit]) -> Fix:
    """The fix, which announces new checkpoint keys exactly if there are any."""
    attribute = container.attribute
    most = max(
        (facts.weights_of(value) for value, _ in elements(facts, container)), default=Weights.NONE
    )
    require(most is not Weights.UNKNOWN, "dpfix cannot tell whether they would add checkpoint keys")
    summary = f"register what `{attribute.name}` holds"
    if most is Weights.SAVED:
        return registering.announce(facts, attribute, summary, edits)
    return Fix(summary, tuple(edits))


def _check_is_fresh(facts: Facts, layer: Value) -> None:
    """Weights that are also registered elsewhere would be saved twice."""
    made = layer.node
    is_own = isinstance(made, ast.Call) and function_of(made) and not layer.whole
    require(
        is_own and (layer.via or scope_of(made).outer),
        f"`{brief(made)}` may belong to another model",
    )
    assert isinstance(made, ast.Call)
    for argument in syntax.arguments(made):
        given = [g for v in facts.values(argument) for g in facts.given(v._replace(via=layer.via))]
        for value, _ in facts.leaves(given):
            is_shared = value.is_self or value.whole or not function_of(value.node)
            is_layer = value.kind in (Kind.MODULE, Kind.PARAMETER)
            is_shared = is_shared or (
                is_layer
                and any(
                    use.how is How.STORE and not use.calls and not use.path
                    for use in facts.follow(value.node, value.path, value.via)
                )
            )
            require(
                not (is_layer and is_shared),
                f"{where(made)} wraps layers that are already registered",
            )
    flag = syntax.keyword(made, "requires_grad") or next(iter(made.args[1:]), None)
    is_trained = flag is None or (isinstance(flag, ast.Constant) and flag.value is True)
    require(layer.kind is Kind.MODULE or is_trained, _HIDDEN)
    require(not _is_frozen_inside(facts, layer), _HIDDEN)


def _is_frozen_inside(facts: Facts, layer: Value) -> bool:
    makers = [
        syntax.last_name(node)
        for call in (*layer.via, layer.node)
        for node in syntax.walk(call)
        if isinstance(node, ast.Call)
    ]
    makers += [keyword.arg or "" for keyword in getattr(layer.node, "keywords", [])]
    inits = (
        [c.method("__init__") for c in facts.classes.lineage(layer.ref)]
        if isinstance(layer.ref, Class)
        else []
    )
    names = [name for init in inits if init for name in init.index.attributes]
    return any(map(guesses.names_pretrained, makers + names)) or not {
        "eval",
        "requires_grad",
        "requires_grad_",
    }.isdisjoint(names)


def _uses(facts: Facts, container: Container, layer: Value) -> Iterator[Use]:
    for use in facts.certain.deep_uses(layer.node, layer.path, layer.via):
        is_frozen = use.name == "requires_grad" and use.how is How.MUTATE
        require(
            not (is_frozen or use.how is How.SET_MODE or guesses.names_pretrained(use.name)),
            _HIDDEN,
        )
        given = use.at.args if isinstance(use.at, ast.Call) and use.how is How.CALL else []
        is_on_host = use.name == "cpu" or any(facts.places(each) == (Place.HOST,) for each in given)
        require(
            not is_on_host,
            f"{where(use.node)} runs them on the host, which a registered layer would leave",
        )
        is_by_hand = use.how is How.METHOD and (use.name in library.MODULE_ATTRIBUTES)
        if use.how is How.VISIT and use.name != "apply":
            yield from facts.certain.visited(use)
        elif is_by_hand:
            yield use._replace(how=How.VISIT)
        elif not (use.how is How.STORE and use.path and use.name == container.attribute.name):
            yield use


def _is_hidden(facts: Facts, container: Container) -> bool:
    for holding in container.holdings:
        statement, comments = syntax.statement_of(holding.store), file_of(holding.store).comments
        first, last = statement.lineno, syntax.end(statement)[0]
        while file_of(statement).line(first - 1).strip() == comments.get(first - 1):
            first -= 1
        if any(guesses.says_hidden(comments.get(line, "")) for line in range(first, last + 1)):
            return True
        plain = [value for value in facts.values(holding.store) if value.kind in CONTAINERS]
        if plain and all(_is_lone(facts, value) for value in plain):
            reads = facts.reads(container.attribute, Search.NEAR)
            is_only_indexed = all(isinstance(syntax.parent(read), ast.Subscript) for read in reads)
            is_torch = all(layer.value.dotted in library.LAYERS for layer in holding.layers)
            if is_only_indexed or not is_torch:
                return True
    return False


def _is_lone(facts: Facts, value: Value) -> bool:
    """`[model]` is the usual way to keep a module from being registered."""
    parts = getattr(value.node, "elts", [])
    return len(parts) == 1 and not syntax.has_star(parts) and not facts.changes(value)
