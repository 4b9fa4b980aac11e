"""The move where operands meet: `self.mean` becomes `self.mean.to(x.device)`.

If the operation worked on one device, both operands were on it, and the move changes nothing.
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import library
from dpfix.analysis.model.anchors import WEIGHTS, is_variable
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.inputs import needs_dimensions
from dpfix.analysis.model.vocabulary import CONTAINERS, How, Kind, Use, has, named
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import default_of
from dpfix.editing import operations as op
from dpfix.editing.support import Support, check_unbound
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Form, brief, change, require, where


class Journey(NamedTuple):
    name: str
    uses: list[Use]
    is_on_host: bool


class Partner(NamedTuple):
    code: str
    is_tensor: bool
    may_be_scalar: bool


def _start(facts: Facts, journey: Journey) -> Fix:
    is_frozen = facts.is_traced and not journey.is_on_host
    require(not is_frozen, "the project traces a model, which would freeze a move's device")
    return Fix(f"move `{journey.name}` where it meets a tensor of the replica", ())


def _uses(facts: Facts, journey: Journey) -> Iterator[Use]:
    for use in journey.uses:
        if (
            use.how is How.ITERATE
            and syntax.is_unpacked(use.node)
            and not facts.library_call(use.at)
        ):
            yield use._replace(how=How.ESCAPE)
        elif use.how is How.INSPECT and use.name in library.GIVES_DEVICE:
            yield use._replace(how=How.PLACE)
        else:
            yield use


def _move(facts: Facts, journey: Journey, use: Use) -> Iterator[Edit]:
    sure = facts.certain
    for node in _operands(facts, use):
        require(facts.use_at(node).how is not How.MUTATE, f"{where(node)} changes it in place")
        partner = _partner(facts, journey, use, node)
        # A scalar on the host would pull the tensor off its GPU. A host tensor could only be
        # traced on the host, and there the trace must record no move.
        is_pulled = partner.may_be_scalar and not needs_dimensions(sure, node)
        needs_gpu = facts.is_traced if journey.is_on_host else is_pulled
        # fx cannot ask a stand-in where it is, but that is no tensor.
        doubtful = [partner.code] if needs_gpu or not partner.is_tensor else []
        if not (sure.is_tensor(node) or sure.requires_tensor(node)):
            require(_is_plain(sure, node), f"`{brief(node)}` may be no tensor")
            doubtful.insert(0, ast.unparse(node))
        support, tests = Support(facts.names, node), []
        for code in doubtful:
            check_unbound("isinstance", node)
            tests.append(f"isinstance({code}, {support.spell('torch.Tensor')})")
        test = " and ".join([*tests, f"{partner.code}.is_cuda"] if needs_gpu else tests)
        is_bare = syntax.call_taking(node) is not None
        yield change(facts, node, op.CallMethod("to", f"{partner.code}.device", test, is_bare))
        yield from support.edits


def _is_plain(facts: Facts, node: ast.expr) -> bool:
    """Whether reading an expression again costs nothing, and gives the same."""
    if isinstance(node, ast.Subscript):
        return _is_plain(facts, node.value) and isinstance(node.slice, ast.Name | ast.Constant)
    return is_variable(facts, node)


def _operands(facts: Facts, use: Use) -> list[ast.expr]:
    """The tensor itself, or in `torch.cat([self.token, x])` each element that is not there yet."""
    assert isinstance(use.node, ast.expr)
    if not use.path:
        return [use.node]
    found = [each for each in getattr(use.node, "elts", []) if not facts.is_on_replica(each)]
    is_listed = found and len(use.path) == 1 and not syntax.has_star(found)
    require(is_listed, f"{where(use.node)} combines a whole container")
    return found


def _partner(facts: Facts, journey: Journey, use: Use, node: ast.expr) -> Partner:
    """What has the device to move to."""
    sure = facts.certain
    partners = [p for p in facts.partners(use) if p is not node and facts.is_on_replica(p)]
    if isinstance(use.at, ast.Subscript) and use.at.value is node and not journey.is_on_host:
        # An index may be on the host on purpose, while what it picks from is not.
        partners = [each for each in partners if sure.device_of(each) == WEIGHTS]
    found = [
        Partner(code, is_tensor=True, may_be_scalar=not sure.shows_its_device(each))
        for each in partners
        if (code := sure.simple_part(each))
    ]
    if sure.goes_to_weights(node) and (code := sure.name_beside(node, WEIGHTS)):
        found.append(Partner(code, is_tensor=True, may_be_scalar=False))
    for each in (
        term for partner in partners for term in _terms(partner) if facts.is_on_replica(term)
    ):
        if isinstance(each, ast.Name) and not _may_have_no_device(facts, each):
            found.append(Partner(each.id, is_tensor=False, may_be_scalar=True))
    require(found, f"{where(node)} names no tensor that is sure to be on the right device")
    return min(found, key=lambda partner: partner.may_be_scalar)


def _terms(node: ast.expr) -> list[ast.expr]:
    """The `a` and `b` of `a - b`. If one is a tensor on a GPU, so is the result."""
    is_sum = isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Mod)
    return [term for each in syntax.operands(node) for term in _terms(each)] if is_sum else [node]


def _may_have_no_device(facts: Facts, partner: ast.Name) -> bool:
    """After meeting a number or a scalar, the tensor would still be where it was."""
    values = facts.origins(partner)
    values += [value for each in values for value in facts.origins(default_of(each.node))]
    numbers = [value for value in values if not value.is_none]
    return has(numbers, Kind.CONSTANT, *CONTAINERS) or facts.certain.may_be_scalar(partner)


MOVE = Form(
    "a move",
    _start,
    _uses,
    keeps={
        *(How.INSPECT, How.TRUTH, How.TYPE_TEST, How.SHOW, How.NUMBER, How.DISCARD, How.ANY_DEVICE),
        *(How.MOVE, How.ITERATE, How.CONTAINS, How.MIX, How.TO_HOST),
        *named(How.ATTRIBUTE, "data T"),
    },
    adapts={How.MEET: _move},
)
