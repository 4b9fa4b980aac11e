"""Follows a tensor, and those computed from it, to where it meets one on the replica's device."""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import devices, instances, library, ranks, reach
from dpfix.analysis.model.callees import callees
from dpfix.analysis.model.library import Lands, Made
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.uses import classify
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    ON_REPLICA,
    Attribute,
    Calls,
    How,
    Kind,
    Path,
    Place,
    Use,
    has,
    only,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import (
    default_of,
    function_of,
    in_same_scope,
    scope_of,
    self_class,
)

_COMPUTES = (How.OPERAND, How.INDEX, How.SLICE, How.COMPARE, How.KEY, How.MUTATE)


def journey(
    q: Questions,
    node: ast.AST,
    path: Path = (),
    calls: Calls = (),
    *,
    is_fixed: bool = False,
    is_placed: bool = False,
    goes_on: bool = False,
) -> list[Use]:
    """The uses of a tensor and of what is computed from it, until that is on the replica's device.

    An operation with a tensor of the replica is a `MEET`, and with any other tensor a `MIX`.
    One with a tensor of unknown device stays an `OPERAND`. Only a change of the tensor's own memory
    is a `MUTATE`. `is_fixed` says that it may be on a GPU, where it cannot index another's tensors
    as one on the host can. `is_placed` says that the replica's own code has put it on a device,
    which otherwise would count as the replica's. `goes_on` follows it past each meeting.
    """
    own = set(q.follow(node, path, calls, carry=lambda use: gives_a_view(q, use)))
    found = []
    uses = list(q.follow(node, path, calls, carry=lambda use: _stays(q, use, is_placed, goes_on)))
    is_moved = any(use.how is How.MOVE or use.name in library.GIVES_DEVICE for use in uses)
    for use in uses:
        if use.how is How.MUTATE and use in own:
            found.append(use)
        if not (use.calls or reach.runs(q, use.at)):
            continue
        if use.how not in _COMPUTES:
            found.append(use)
        elif _is_met(q, use, is_placed):
            is_derived = not (
                use.path or is_placed or use.node is node or syntax.is_store(use.node)
            )
            seems_there = is_derived and devices.is_on_replica(q, use.node)
            is_harmless = (
                (use.how is How.KEY and not (is_fixed or is_placed))
                or (seems_there and (is_moved or _has_arrived(q, use, is_fixed)))
                or _is_a_scalar(q, use)
            )
            found.append(use._replace(how=How.ANY_DEVICE if is_harmless else How.MEET))
        else:
            found += [use._replace(how=How.MIX)] if companions(q, use) else []
            found += [use] if not is_placed and _meets_the_unknown(q, use, is_fixed) else []
    if not any(use.how is How.MEET for use in found):
        found += [use._replace(how=How.MEET) for use in uses if _is_picked_by_an_input(q, use)]
    return found


def _is_a_scalar(q: Questions, use: Use) -> bool:
    passed = _passed_for(q, use, use.node)
    is_passed = bool(passed) and all(ranks.is_host_scalar(q, each) for each in passed)
    return is_passed or ranks.is_host_scalar(q, use.node)


def _has_arrived(q: Questions, use: Use, is_fixed: bool) -> bool:
    """Whether a tensor that seems to be on the replica's device is so on this way to it too."""
    if _passed_for(q, use, use.node):
        return False  # A child's input is only taken to be there.
    for name in syntax.walk(use.node) if is_fixed else ():
        found = {devices.places(q, binding) for binding in variables.definitions(name)}
        if {(Place.FIXED,), (Place.REPLICA,)} <= found:
            return False
    return True


def _is_picked_by_an_input(q: Questions, use: Use) -> bool:
    """`days[day]` in a `forward` whose first input does nothing but pick from such a table too."""
    entry = function_of(use.at)
    if not (use.how is How.INDEX and entry and entry.inputs and reach.is_entry(q, entry)):
        return False
    indices = [b for node in partners(q, use) for b in variables.definitions(node)]
    given = [each for each in indices if each in entry.inputs and not default_of(each)]
    reads = (read for each in [entry.inputs[0], *given] for read in variables.uses(each))
    picks = (classify(q, read) for read in reads)
    return bool(given) and all(pick.how is How.KEY and companions(q, pick) for pick in picks)


def _meets_the_unknown(q: Questions, use: Use, is_fixed: bool) -> bool:
    """Whether an operation may already fail on another tensor, whose device nothing shows."""
    call, others = q.library_call(use.at), list[ast.expr]()
    if use.how is How.INDEX and is_fixed:
        others = [each for each in partners(q, use) if any(v.is_argument for v in q.values(each))]
    elif use.name == "MatMult" or (call and (call.tensors > 1 or call.index)):
        others = partners(q, use)[:1]
    elif call and call.last in library.TAKES_A_LIST:
        others = [each for each in partners(q, use) if not q.library_call(each)]
    others = [each for each in others if not only(q.values(each), Kind.CONSTANT, *CONTAINERS)]
    return any(not devices.places(q, each) for each in others)


def may_meet(q: Questions, node: ast.AST) -> bool:
    """False only if a journey has no meeting. This spares asking which code runs on a replica."""

    def is_carried(use: Use) -> bool:
        return use.how in (*_COMPUTES, How.ITERATE) or gives_a_view(q, use)

    uses = (use for use in q.follow(node, carry=is_carried) if use.how in _COMPUTES)
    return any(partners(q, use) or has(q.called(use.at), Kind.MODULE) for use in uses)


def _is_met(q: Questions, use: Use, is_placed: bool = False) -> bool:
    for value in q.called(use.at):
        if value.kind is Kind.MODULE and (layer := library.LAYERS.get(value.dotted)):
            if layer.has_weights or layer.is_container or any(o.default for o in layer.options):
                return True
        if value.dotted == "torch.nn.CTCLoss":  # It takes its targets and lengths from any device.
            return False
    there = (Place.REPLICA,) if is_placed else ON_REPLICA
    others = (node for node in partners(q, use) if not is_passed_a_stray(q, use, node))
    return any(place in there for node in others for place in devices.places(q, node))


def _passed_for(q: Questions, use: Use, node: ast.AST) -> list[ast.expr]:
    """In a child's `forward`, the parent's arguments that an expression is computed from."""
    entry = scope_of(node)
    if not (use.calls and reach.is_entry(q, entry)):
        return []
    called = (each for each in callees(q, use.calls[-1]) if each and each.function is entry)
    bound = [pair for callee in called for pair in callee.bind(use.calls[-1]).items()]
    taken = {b for source in variables.sources(node) for b in variables.definitions(source)}
    return [given for parameter, given in bound if parameter in taken]


def is_passed_a_stray(q: Questions, use: Use, node: ast.AST) -> bool:
    """Whether a child computes something only from what its parent has left on another device."""
    passed = _passed_for(q, use, node)
    if not passed or any(map(self_class, variables.sources(node))):
        return False
    found = {place for each in passed for place in devices.places(q, each) or [Place.UNKNOWN]}
    return found <= {Place.FIXED, Place.HOST}


def partners(q: Questions, use: Use) -> list[ast.expr]:
    """The other operands of an operation that must be on the same device."""
    at, found = use.at, list[ast.expr]()
    match at:
        case ast.BinOp() | ast.AugAssign() | ast.Compare() if not syntax.is_identity_test(at):
            found = syntax.operands(at)
        case ast.List():
            found = at.elts
        case ast.Subscript():
            found = [at.value if use.how is How.KEY else at.slice]
        case ast.Call() if call := q.library_call(at):
            given = [*call.operands, *(keyword.value for keyword in at.keywords)]
            found = [node for node in given if call.role_of(node) in (How.OPERAND, How.MUTATE)]
        case ast.Call():
            found = syntax.arguments(at)
    is_listed = bool(use.path) and not isinstance(use.node, ast.List | ast.Tuple)
    return [e for node in found for e in syntax.elements(node) if e is not use.node or is_listed]


def companions(q: Questions, use: Use) -> list[ast.expr]:
    """The other operands that stay on one device. An index on the host goes with any."""
    staying = {Place.FIXED} if use.how in (How.INDEX, How.SLICE) else {Place.FIXED, Place.HOST}
    others = [
        n for n in partners(q, use) if n is not use.node and staying & {*devices.places(q, n)}
    ]
    return [node for node in others if not ranks.is_host_scalar(q, node)]


def gives_a_view(q: Questions, use: Use) -> bool:
    """Whether the result of a use shares the tensor's memory."""
    if call := q.library_call(use.at):
        return call.is_first(use.node) and call.made is Made.VIEW and use.how is not How.MOVE
    is_part = use.how is How.ATTRIBUTE and use.name in library.TENSOR_PROPERTIES
    return is_part or use.how in (How.INDEX, How.SLICE, How.ITERATE)


def _stays(q: Questions, use: Use, is_placed: bool, goes_on: bool) -> bool:
    """Whether the result of a use is on the tensor's device because it is computed from it."""
    if use.how not in _COMPUTES:
        return use.how is How.ITERATE or gives_a_view(q, use)
    if use.how in (How.MUTATE, How.KEY) or (not goes_on and _is_met(q, use, is_placed)):
        return False
    is_test = isinstance(use.at, ast.Compare) and not partners(q, use)
    call = q.library_call(use.at)
    if is_test or (call and call.gives is Kind.CONSTANT):
        return False
    if is_placed:
        return True
    # A scalar on the host goes where its partner is.
    others = [each for each in partners(q, use) if not only(q.values(each), Kind.CONSTANT)]
    return not ranks.is_host_scalar(q, use.node if others else use.at)


def attributes_behind(q: Questions, node: ast.expr) -> Iterator[Attribute | None]:
    """The plain tensor attributes that an operand is computed from. None stands for any other."""
    for source in variables.sources(node):
        if call := q.library_call(source):
            if call.lands is Lands.HOST and not syntax.keyword(source, "device"):
                yield None
        elif isinstance(source, ast.Attribute) and devices.places(q, source):
            cls = self_class(source.value)
            if source.attr not in library.TENSOR_PROPERTIES:
                yield Attribute(cls, source.attr) if cls and instances.is_module(q, cls) else None
        elif isinstance(source, ast.Name | ast.Call) and devices.places(q, source):
            found = variables.definitions(source)
            if not (
                found and all(isinstance(b, ast.Name) and in_same_scope(b, source) for b in found)
            ):
                yield None
