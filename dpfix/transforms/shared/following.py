"""Replaces a device by that of a tensor which is sure to be on it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import library
from dpfix.analysis.model.anchors import WEIGHTS
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import Device, How, Place, Use
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import in_same_scope
from dpfix.transforms.form import needed, require, where


class Meeting(NamedTuple):
    use: Use
    device: Device
    partner: ast.expr | None


def tensor_on(facts: Facts, device: ast.expr) -> str:
    """A tensor that, on one device, was wherever a device expression points.

    That is shown by what is put there: it goes on to meet that tensor, or one beside it.
    """
    sure, meetings = facts.certain, list[Meeting]()
    for use in sure.follow(device):
        require(use.how is How.PLACE, f"{where(use.node)} {use.how.value}")
        journey = facts.journey(use.at, is_fixed=True, is_placed=True, goes_on=True)
        found = [] if 0 in facts.ranks(use.at) else list(_meetings(facts, use.at, journey))
        reason = f"what {where(use.at)} puts there may meet no tensor of the replica"
        require(_is_sure_to_meet(use.at, [meeting.use for meeting in found], journey), reason)
        meetings += found
    near = [meeting.partner for meeting in meetings if meeting.partner]
    meetings.sort(key=lambda meeting: meeting.device != WEIGHTS)
    names = (sure.name_beside(device, meeting.device, near) for meeting in meetings)
    return needed(next(filter(None, names), None), "no input is sure to be on that device")


def check_can_follow(facts: Facts, device: ast.expr) -> None:
    require(not facts.is_traced, "the project traces a model, in which an input's device is frozen")
    for use in facts.follow(device):  # TorchScript cannot choose between a device and a string.
        is_alone = isinstance(use.node, ast.expr) and variables.sole_value(
            use.node
        ) is variables.sole_value(device)
        require(is_alone, f"{where(use.node)} may also be another device")


def _meetings(facts: Facts, placed: ast.AST, journey: list[Use]) -> Iterator[Meeting]:
    """Where a tensor meets one whose device is sure, in its own function."""
    sure = facts.certain
    for use in journey:
        is_here = in_same_scope(use.at, placed) and not isinstance(use.at, ast.Subscript)
        if use.how is How.MEET and is_here:
            for partner in facts.partners(use):
                if not syntax.is_inside(use.node, partner) and sure.shows_its_device(partner):
                    if (beside := sure.device_of(partner)).place is Place.REPLICA:
                        yield Meeting(use, beside, partner)
            if sure.goes_to_weights(use.node):
                yield Meeting(use, WEIGHTS, None)


def _is_sure_to_meet(placed: ast.AST, met: list[Use], journey: list[Use]) -> bool:
    """Whether a meeting follows whenever the tensor is made, or is all that ever happens to it."""
    if any(variables.is_inevitable(use.at, placed, is_loop_run=True) for use in met):
        return True
    rest = [use for use in journey if use not in met]
    return bool(met) and all(
        u.how is How.INSPECT and u.name not in library.GIVES_DEVICE for u in rest
    )
