"""The move where operands meet: `self.mean` becomes `self.mean.to(x.device)`.

If the operation worked on one device, both operands were on it, and the move changes nothing.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model.anchors import WEIGHTS
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import CONTAINERS, How, Kind, Use, has
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import default_of, own_name
from dpfix.editing import operations as op
from dpfix.editing.support import Support
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Form, brief, change, require, where


class Journey(NamedTuple):
    name: str
    uses: list[Use]
    is_on_host: bool


def _start(facts: Facts, journey: Journey) -> Fix:
    require(not facts.is_traced, "the project traces a model, which would freeze a move's device")
    return Fix(f"move `{journey.name}` where it meets a tensor of the replica", ())


def _uses(facts: Facts, journey: Journey) -> Iterator[Use]:
    for use in journey.uses:
        is_compared = use.name == "device" and isinstance(syntax.parent(use.at), ast.Compare)
        yield use._replace(how=How.COMPARE) if is_compared else use


def _move(facts: Facts, journey: Journey, use: Use) -> Iterator[Edit]:
    for node in _operands(facts, use):
        require(facts.use_at(node).how is not How.MUTATE, f"{where(node)} changes it in place")
        support = Support(facts.names, node)
        partner, is_sure = _partner(facts, journey, use, node)
        tests = [] if is_sure else [f"isinstance({partner}, {support.spell('torch.Tensor')})"]
        if not (facts.certain.is_tensor(node) or facts.certain.requires_tensor(node)):
            require(_is_plain(node), f"`{brief(node)}` may be no tensor")
            tests.insert(0, f"isinstance({ast.unparse(node)}, {support.spell('torch.Tensor')})")
        require(
            not tests or not variables.visible("isinstance", node),
            "the file has its own `isinstance`",
        )
        is_bare = syntax.call_taking(node) is not None
        yield change(
            facts, node, op.CallMethod("to", f"{partner}.device", " and ".join(tests), is_bare)
        )
        yield from support.edits


def _operands(facts: Facts, use: Use) -> list[ast.expr]:
    """The tensor itself, or in `torch.cat([self.token, x])` each element that is not there yet."""
    assert isinstance(use.node, ast.expr)
    if not use.path:
        return [use.node]
    elements = getattr(use.node, "elts", [])
    found = [each for each in elements if not facts.is_on_replica(each)]
    require(
        found and len(use.path) == 1 and not syntax.has_star(found),
        f"{where(use.node)} combines a whole container",
    )
    return found


def _is_plain(node: ast.expr) -> bool:
    """Whether reading an expression again costs nothing, and gives the same."""
    if isinstance(node, ast.Subscript):
        return _is_plain(node.value) and isinstance(node.slice, ast.Name | ast.Constant)
    return isinstance(node, ast.Name) or own_name(node) is not None


def _partner(facts: Facts, journey: Journey, use: Use, node: ast.expr) -> tuple[str, bool]:
    """What has the device to move to, and whether that is sure to be a tensor."""
    sure = facts.certain
    partners = [
        each for each in facts.partners(use) if each is not node and facts.is_on_replica(each)
    ]
    if isinstance(use.at, ast.Subscript) and use.at.value is node and not journey.is_on_host:
        # An index may be on the host on purpose, while what it picks from is not.
        partners = [each for each in partners if sure.device_of(each) == WEIGHTS]
    names = [sure.simple_part(each) for each in partners]
    if sure.goes_to_weights(node):
        names.append(sure.name_beside(node, WEIGHTS))
    if name := next(filter(None, names), None):
        return name, True
    unsure = [p for p in partners if isinstance(p, ast.Name) and not _may_have_no_device(facts, p)]
    require(unsure, f"{where(node)} names no tensor that is sure to be on the right device")
    return unsure[0].id, False


def _may_have_no_device(facts: Facts, partner: ast.Name) -> bool:
    """After meeting a number or a scalar, the tensor would still be where it was."""
    values = [given for value in facts.values(partner) for given in facts.given(value)]
    values += [
        v for each in values if (default := default_of(each.node)) for v in facts.values(default)
    ]
    numbers = [value for value in values if not value.is_none]
    return has(numbers, Kind.CONSTANT, *CONTAINERS) or facts.certain.may_be_scalar(partner)


MOVE = Form(
    "a move",
    _start,
    _uses,
    keeps={
        *(How.INSPECT, How.TRUTH, How.TYPE_TEST, How.SHOW, How.NUMBER, How.DISCARD, How.ANY_DEVICE),
        *(How.MOVE, How.ITERATE, How.CONTAINS, How.MIX, How.TO_HOST),
        *((How.ATTRIBUTE, "data"), (How.ATTRIBUTE, "T")),
    },
    adapts={How.MEET: _move},
)
