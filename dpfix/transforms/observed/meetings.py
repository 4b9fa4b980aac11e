"""Forms for the operation at which a run has seen two devices meet, or a lookup find nothing."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from dpfix.analysis.model import library
from dpfix.analysis.model.anchors import is_variable
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.library import Made
from dpfix.analysis.model.vocabulary import How, Use
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Function, function_of, in_same_scope, scope_of
from dpfix.editing import operations as op
from dpfix.editing.support import Support
from dpfix.findings import Edit, Fix
from dpfix.observations import Observation, Operand, Position, Step
from dpfix.transforms import parameter_lookup
from dpfix.transforms.form import Form, brief, change, needed, require, where
from dpfix.transforms.shared import moving, per_replica

Operation = ast.Call | ast.BinOp | ast.Compare | ast.Subscript | ast.AugAssign


class Meeting(NamedTuple):
    at: Operation
    step: Step
    seen: Observation

    def nodes(self, operands: tuple[Operand, ...]) -> dict[ast.expr, bool]:
        """The expressions that give some tensors, each with whether it gives a list of them."""
        found = (_node(self, operand) for operand in operands)
        return {node: is_list for node, is_list in found if node}


def meeting_at(facts: Facts, seen: Observation, place: tuple[int, ...]) -> tuple[ast.AST, Meeting]:
    step = seen.steps[place[0]]
    alike = [each for each in facts.settings.observations if each.holder == seen.holder]
    for first in (step for each in alike if each.holder for step in each.steps[:1]):
        is_changed = first.is_in_place and (0,) in first.strays and seen.rule == "shared-state"
        require(not is_changed, "the model changes it in place, which a moved copy would not show")
    found = [Meeting(node, step, seen) for node in _operations(facts, step.position)]
    fitting = [meeting for meeting in found if meeting.nodes(step.strays)]
    (meeting,) = needed(fitting[place[1] :][:1], "the tensor is no operand that could be moved")
    return meeting.at, meeting


def _operations(facts: Facts, position: Position) -> list[Operation]:
    """The outermost first. Only the end is compared, as a method's call may start at its name."""
    return [
        node
        for scope in facts.module.walk()
        if isinstance(scope, Function)
        for node in syntax.walk_body(scope.node)
        if isinstance(node, Operation)
        and syntax.covers(node, position.line)
        and position.end in (None, syntax.end(node))
    ]


def _node(meeting: Meeting, operand: Operand) -> tuple[ast.expr | None, bool]:
    key, *inner = operand
    given = _given(meeting.at, meeting.step.has_receiver)
    node = (
        syntax.keyword(meeting.at, key) if isinstance(key, str) else dict(enumerate(given)).get(key)
    )
    if inner and isinstance(node, ast.List | ast.Tuple) and not syntax.has_star(node.elts):
        return dict(enumerate(node.elts)).get(int(inner[0])), False
    return node, bool(inner)


def _given(at: Operation, has_receiver: bool) -> list[ast.expr | None]:
    """The operands, in the order in which Python hands them to the operation."""
    match at:
        case ast.Call():
            stars = (i for i, node in enumerate(at.args) if isinstance(node, ast.Starred))
            return [syntax.receiver_of(at)] * has_receiver + [*at.args[: next(stars, None)]]
        case ast.Subscript() if syntax.is_store(at):
            return [at.value, at.slice, syntax.value_of(at)]
    return [*syntax.operands(at)]


def _move(facts: Facts, meeting: Meeting) -> Fix:
    strays = meeting.nodes(meeting.step.strays)
    require(not any(strays.values()) and not _changed(meeting), "it is no single operand")
    uses = [Use(How.MEET, node, meeting.at) for node in strays]
    journey = moving.Journey(brief(uses[0].node), uses, meeting.seen.is_on_host, is_seen=True)
    return moving.MOVE.plan(facts, journey)


def _changed(meeting: Meeting) -> ast.expr | None:
    """The stale operand that the operation writes to, of which a copy would not do."""
    is_changed = meeting.step.is_in_place or isinstance(meeting.at, ast.AugAssign)
    first = _node(meeting, (0,))[0] if is_changed and (0,) in meeting.step.strays else None
    out = syntax.keyword(meeting.at, "out") if ("out",) in meeting.step.strays else None
    return first or out


def _move_beside(facts: Facts, meeting: Meeting) -> Fix:
    """Where the source names no partner, the run does."""
    is_frozen = facts.is_traced and not meeting.seen.is_on_host
    require(not is_frozen, "the project traces a model, which would freeze a move's device")
    strays, changed, edits = meeting.nodes(meeting.step.strays), _changed(meeting), list[Edit]()
    if changed:
        del strays[changed]
        strays |= dict.fromkeys(_fresh_values(facts, meeting, changed), False)
    for node, is_list in strays.items():
        edits += (_all_beside if is_list else moving.beside)(
            facts, node, _partner(facts, meeting, node)
        )
    return Fix(f"move `{brief(next(iter(strays)))}` to the replica's device", tuple(edits))


def _all_beside(facts: Facts, node: ast.expr, partner: str) -> list[Edit]:
    support, call = Support(facts, node), facts.library_call(syntax.call_taking(node) or node)
    if call and call.last in library.TAKES_A_LIST:
        name = scope_of(node).unused_name("t")
        edit = op.Each(name, f"{support.helper('_beside')}({name}, {partner})")
        return [*support.edits, change(facts, node, edit)]
    return moving.unless_scripted(facts, node, "_all_beside", partner)


def _fresh_values(facts: Facts, meeting: Meeting, changed: ast.expr) -> Iterator[ast.expr]:
    """A tensor that is written to is moved as soon as it is made."""
    name, reason = syntax.root_of(changed), f"{where(changed)} changes it in place"
    if isinstance(name, ast.Call) and _has_own_memory(facts, meeting, name):
        yield name
        return
    require(isinstance(name, ast.Name), reason)
    bindings = [each for each in variables.definitions(name) if not syntax.is_augmented(each)]
    for binding in needed(bindings, reason):
        value = needed(syntax.value_of(binding), reason)
        is_alone = len(syntax.targets_of(value)) == 1 and in_same_scope(value, name)
        require(is_alone and _has_own_memory(facts, meeting, value), reason)
        for use in facts.journey(value) if meeting.seen.is_on_host else ():
            require(use.how is not How.TO_HOST, f"{where(use.node)} {use.how.value}")
        yield value


def _has_own_memory(facts: Facts, meeting: Meeting, value: ast.expr) -> bool:
    """So it is if an operation has just computed it, or the run saw the call make it."""
    call = facts.library_call(value)
    if call and call.made is not Made.VIEW and not call.is_move:
        return call.last not in library.SHARES_AN_ARRAY
    is_shared = any(
        syntax.last_name(n) in library.SHARES_AN_ARRAY for n in variables.sources(value)
    )
    return isinstance(value, ast.Call) and meeting.seen.is_made and not is_shared


def _partner(facts: Facts, meeting: Meeting, site: ast.expr) -> str:
    """The other operand if it can be read twice; else a variable that the run saw beside it."""
    partners = [
        node for node, is_list in meeting.nodes(meeting.step.partners).items() if not is_list
    ]
    is_there = syntax.is_inside(site, meeting.at)
    for node in (each for each in partners if is_there and is_variable(facts.certain, each)):
        return ast.unparse(node)
    near = [n.id for each in (*partners, meeting.at) for n in ast.walk(each) if type(n) is ast.Name]
    function, seen = function_of(site), meeting.step.beside
    inputs = [each.arg for each in (function.inputs if function else [])]
    bound = [*inputs, *(name for name in seen if None not in variables.reaching(name, site))]
    names = [name for name in near if is_there or name in bound] + bound
    reason = f"{where(site)} has no variable with a tensor on the replica's device"
    return needed(next((name for name in names if name in seen), None), reason)


def lookup_at(facts: Facts, seen: Observation, place: tuple[int, ...]) -> tuple[ast.AST, object]:
    assert seen.site
    for lookup in parameter_lookup.lookups(facts):
        if syntax.covers(lookup.call, seen.site.line):
            return lookup.first or lookup.call, lookup
    return needed(None, "it calls `parameters` under another name")


FORMS: list[Form[Any]] = [
    Form("a move", _move, is_inert=True),
    Form("a move", _move_beside, is_inert=True),
]
FOR_LOOKUPS: list[Form[Any]] = [
    parameter_lookup.INPUT_DEVICE,
    replace(parameter_lookup.HELPER, keeps=per_replica.READS_A_COPY - {How.TYPE_TEST}),
]
