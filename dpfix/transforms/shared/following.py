"""Replaces a device by that of a tensor which is sure to be on it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dpfix.analysis.model.anchors import WEIGHTS, is_inevitable
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import Device, How, Place, Use
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import own_name, scope_of
from dpfix.transforms.form import require, where


def tensor_on(facts: Facts, device: ast.expr) -> str:
    """A tensor that, on one device, was wherever a device expression points.

    That is shown by what is put there: it goes on to meet that tensor, or one beside it.
    """
    require(not facts.is_traced, "the project traces a model, in which an input's device is frozen")
    sure, found, near = facts.certain, set[Device](), list[ast.AST]()
    for use in sure.follow(device):
        require(use.how is How.PLACE and not use.calls, f"{where(use.node)} {use.how.value}")
        meetings = list(_meetings(facts, use.at))
        require(
            _is_sure_to_meet(facts, use.at, meetings),
            f"what {where(use.at)} puts there may meet no tensor of the replica",
        )
        for _, beside, partner in meetings:
            found.add(beside)
            near += (
                [n for n in syntax.walk(partner) if isinstance(n, ast.Name) or own_name(n)]
                if partner
                else []
            )
    names = (
        sure.name_beside(device, beside, near)
        for beside in sorted(found, key=lambda d: (d != WEIGHTS, getattr(d.anchor, "arg", "")))
    )
    name = next(filter(None, names), None)
    require(name, "no input is sure to be on that device")
    return name or ""


def _meetings(facts: Facts, placed: ast.AST) -> Iterator[tuple[Use, Device, ast.expr | None]]:
    """Where a tensor meets one whose device is sure, in its own function."""
    sure = facts.certain
    if 0 not in facts.ranks(placed):
        for use in facts.journey(placed, is_fixed=True, is_placed=True):
            if (
                use.how is How.MEET
                and scope_of(use.at) is scope_of(placed)
                and not isinstance(use.at, ast.Subscript)
            ):
                partners = [p for p in facts.partners(use) if not syntax.is_inside(use.node, p)]
                for partner in partners:
                    if (beside := sure.device_of(partner)).place is Place.REPLICA:
                        yield use, beside, partner
                if sure.goes_to_weights(use.node):
                    yield use, WEIGHTS, None


def _is_sure_to_meet(
    facts: Facts, placed: ast.AST, meetings: list[tuple[Use, Device, ast.expr | None]]
) -> bool:
    """Whether a meeting follows whenever the tensor is made, or is all that ever happens to it."""
    if any(is_inevitable(use.at, placed, despite=syntax.Loop) for use, _, _ in meetings):
        return True
    met = [use for use, _, _ in meetings]
    rest = facts.journey(placed, is_fixed=True, is_placed=True)
    return bool(met) and all(
        use in met or (use.how is How.INSPECT and use.name not in ("device", "is_cuda"))
        for use in rest
    )
