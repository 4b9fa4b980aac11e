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
from dpfix.analysis.model.library import Lands, Made, Rank
from dpfix.analysis.model.meetings import is_passed_a_stray
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    Attribute,
    Callee,
    How,
    Kind,
    Search,
    Use,
    has,
    named,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import default_of, file_of, in_same_scope, own_name, scope_of
from dpfix.editing import operations as op
from dpfix.editing.support import Support, check_unbound
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Form, brief, change, require, where


class Journey(NamedTuple):
    name: str
    uses: list[Use]
    is_on_host: bool
    is_seen: bool = False
    """A run shows it where the source says little. A helper then stands for the many guards."""


class Partner(NamedTuple):
    code: str
    is_tensor: bool
    may_be_scalar: bool


def _start(facts: Facts, journey: Journey) -> Fix:
    is_frozen = facts.is_traced and not journey.is_on_host
    require(not is_frozen, "the project traces a model, which would freeze a move's device")
    return Fix(f"move `{journey.name}` where it meets a tensor of the replica", ())


def _uses(facts: Facts, journey: Journey) -> Iterator[Use]:
    handed = {use.calls[0] for use in journey.uses if _is_moved_before_the_call(facts, use)}
    for use in journey.uses:
        is_saved = use.how is How.STORE or use.name == "save_for_backward"
        if use.calls and use.calls[0] in handed and is_saved:
            continue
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
    if journey.is_on_host:
        check_meeting(facts, use)
    if _is_moved_before_the_call(facts, use):
        _check_stays_there(journey, use.calls[0])
        use = _at_the_call(facts, use)
    for node in _operands(facts, use):
        require(facts.use_at(node).how is not How.MUTATE, f"{where(node)} changes it in place")
        partner = _partner(facts, journey, use, node)
        # A scalar on the host would pull the tensor off its GPU. A host tensor could only be
        # traced on the host, and there the trace must record no move.
        is_pulled = partner.may_be_scalar and not needs_dimensions(sure, node)
        needs_gpu = facts.is_traced if journey.is_on_host else is_pulled
        # fx cannot ask a stand-in where it is, but that is no tensor.
        doubtful = [partner.code] if needs_gpu or not partner.is_tensor else []
        if use.path and node is use.node:
            require(not doubtful, f"{where(node)} combines a whole container")
            parts = (f"{ast.unparse(node)}[{i}].to({partner.code}.device)" for i in range(2))
            yield change(facts, node, op.Replace(f"({', '.join(parts)})"))
            continue
        is_stored = (sure.is_tensor(node) or _was_moved(sure, node)) and not _is_open(sure, node)
        is_tensor = sure.requires_tensor(node) or is_stored
        # A run shows one instance. Another may have on a GPU what this one has on the host.
        if journey.is_seen and is_pulled:
            needs_gpu, doubtful = True, [partner.code]
        if journey.is_seen and (doubtful or not is_tensor) and not _may_be_constant(facts, node):
            yield from beside(facts, node, partner.code)
            continue
        if not is_tensor:
            require(_is_plain(sure, node), f"`{brief(node)}` may be no tensor")
            doubtful.insert(0, ast.unparse(node))
        support, tests = Support(facts, node), []
        for code in doubtful:
            check_unbound("isinstance", node)
            tests.append(f"isinstance({code}, {support.spell('torch.Tensor')})")
        test = " and ".join([*tests, f"{partner.code}.is_cuda"] if needs_gpu else tests)
        is_bare = syntax.call_taking(node) is not None
        yield change(facts, node, op.CallMethod("to", f"{partner.code}.device", test, is_bare))
        yield from support.edits


def beside(facts: Facts, node: ast.expr, partner: str) -> list[Edit]:
    """The helper moves only a tensor, and only to a GPU, so nothing need be known of either."""
    support = Support(facts, node)
    if _may_be_constant(facts, node):
        return unless_scripted(facts, node, "_beside", partner)
    wrap = op.Wrap(support.helper("_beside"), partner)
    return [*support.edits, change(facts, node, wrap)]


def unless_scripted(facts: Facts, node: ast.expr, helper: str, partner: str) -> list[Edit]:
    """TorchScript would let a helper take nothing but a tensor."""
    support = Support(facts, node)
    moved = f"{support.helper(helper)}({ast.unparse(node)}, {partner})"
    test = f"not {support.spell('torch.jit')}.is_scripting()"
    choice = op.Unless(moved, test, is_bare=syntax.call_taking(node) is not None)
    return [*support.edits, change(facts, node, choice)]


def _may_be_constant(facts: Facts, node: ast.expr) -> bool:
    """Whether the source shows that it may be a number or `None`."""
    values = [*facts.values(node), *facts.origins(node)]
    values += [value for each in values for value in facts.origins(default_of(each.node))]
    return has(values, Kind.CONSTANT)


def _is_moved_before_the_call(facts: Facts, use: Use) -> bool:
    """So it is for a meeting in another file, and in an autograd Function, which may save it."""
    if use.how is not How.MEET or len(use.calls) != 1:
        return False
    is_elsewhere = file_of(use.at) is not facts.module.file
    return is_elsewhere or syntax.last_name(use.calls[0]) == "apply"


def _check_stays_there(journey: Journey, call: ast.Call) -> None:
    for use in (use for use in journey.uses if use.calls[:1] == (call,)):
        require(use.how not in (How.MIX, How.TO_HOST), f"{where(use.node)} {use.how.value}")


def _at_the_call(facts: Facts, use: Use) -> Use:
    """The meeting, as one between the two arguments that its operands are computed from."""
    (call,), reason = use.calls, f"{where(use.node)} would have to change too"
    callees = [each for each in facts.callees(call) if each and each.function is scope_of(use.at)]
    bound = {parameter: given for each in callees for parameter, given in each.bind(call).items()}

    def passed(nodes: list[ast.expr]) -> list[ast.expr]:
        terms = [variables.definitions(t) for node in nodes for t in _terms(facts, node)]
        return [given for parameter, given in bound.items() if [parameter] in terms]

    assert isinstance(use.node, ast.expr)
    own, others = passed([use.node]), passed(facts.partners(use))
    own = [each for each in own if not facts.is_on_replica(each)]
    require(len(own) == 1 and others and not use.path, reason)
    return Use(How.MEET, own[0], ast.List([own[0], *others]))  # As if they met in a list.


def is_guessed(facts: Facts, use: Use) -> bool:
    """Whether an operation is one of torch's that the table lacks."""
    call = facts.library_call(use.at)
    return call is not None and not library.exists(call.name)


def check_meeting(facts: Facts, use: Use) -> None:
    """Some operations take a tensor from the host on purpose, or give one there."""
    if use.how is not How.MEET:
        return
    require(not is_guessed(facts, use), f"{where(use.at)} may want it on the host")
    # Before PyTorch 1.13 an index on a GPU picked from the host, and the result stayed there.
    for later in facts.journey(use.at) if isinstance(use.at, ast.Subscript) else ():
        require(later.how is not How.TO_HOST, f"{where(later.at)} reads what it picks on the host")


def made_on(facts: Facts, made: ast.AST, device: str) -> Fix:
    """Have a call make its tensor on a device in place of the host."""
    call = facts.library_call(made)
    if call and call.takes_device:
        edit = change(facts, made, op.AddKeyword("device", device))
    else:
        require(not facts.is_traced, "a trace would freeze the device of a move")
        edit = change(facts, made, op.CallMethod("to", device))
    return Fix(f"make it on `{device}`", (edit,))


def advice(facts: Facts, use: Use) -> str:
    """The move to make by hand at a meeting."""
    moved = f"`{brief(use.node)}`" if not use.path else f"each tensor in `{brief(use.node)}`"
    partners = [each for each in facts.partners(use) if facts.is_on_replica(each)]
    if not partners:
        return f"at {where(use.at)}, add `.to(device)` to {moved}, with the device of an input"
    if isinstance(partners[0], ast.Name):
        return f"at {where(use.at)}, add `.to({partners[0].id}.device)` to {moved}"
    first = f"put `{brief(partners[0])}` in a variable `other`"
    return f"at {where(use.at)}, {first}, and add `.to(other.device)` to {moved}"


def name_at(facts: Facts, use: Use, site: ast.AST) -> str | None:
    """A tensor that is there already at an earlier site, on the device of a meeting's partner."""
    sure = facts.certain
    partners = [p for p in facts.partners(use) if facts.is_on_replica(p)]
    partners = [p for p in partners if not syntax.is_inside(site, p)]
    for name in (n for p in partners for n in _terms(sure, p) if isinstance(n, ast.Name)):
        found = variables.visible(name.id, site)
        is_same = found == variables.definitions(name) and None not in variables.reaching(
            name.id, site
        )
        if is_same and facts.is_on_replica(name) and sure.simple_part(name):
            return name.id
    devices = [sure.device_of(p) for p in partners] + [WEIGHTS] * sure.goes_to_weights(use.node)
    return next(filter(None, (sure.name_beside(site, each, partners) for each in devices)), None)


def _was_moved(facts: Facts, node: ast.expr) -> bool:
    """Whether an attribute only ever gets what `to` or `cuda` gave, or is a part of such."""
    if isinstance(node, ast.Subscript):
        return _was_moved(facts, node.value)
    cls = scope_of(node).owner if own_name(node) and is_variable(facts, node) else None
    found = facts.accesses(Attribute(cls, syntax.last_name(node)), Search.NAMED) if cls else ()
    given = [syntax.value_of(each.node) for each in found if not each.is_read]
    is_moved = (isinstance(n, ast.Call) and syntax.last_name(n) in ("to", "cuda") for n in given)
    return bool(given) and all(is_moved)


def _is_open(facts: Facts, node: ast.expr) -> bool:
    """Whether other code may put anything in an attribute, as `setattr(model, key, value)` does."""
    read = variables.sole_value(node)
    cls = scope_of(read).owner if own_name(read) else None
    writes = facts.writes(Attribute(cls, syntax.last_name(read))) if cls else []
    return any(w.value and not w.own_class and not facts.is_tensor(w.value) for w in writes)


def _is_plain(facts: Facts, node: ast.expr) -> bool:
    """Whether reading an expression again costs nothing, and gives the same."""
    if isinstance(node, ast.Subscript):
        return _is_plain(facts, node.value) and isinstance(node.slice, ast.Name | ast.Constant)
    return is_variable(facts, node)


def _operands(facts: Facts, use: Use) -> list[ast.expr]:
    """The tensor itself, or in `torch.cat([self.token, x])` each element that is not there yet."""
    assert isinstance(use.node, ast.expr)
    if not use.path or _is_pair(facts.certain, use.node):
        return [use.node]
    found = [each for each in getattr(use.node, "elts", []) if not facts.is_on_replica(each)]
    is_listed = found and len(use.path) == 1 and not syntax.has_star(found)
    require(is_listed, f"{where(use.node)} combines a whole container")
    return found


def _is_pair(facts: Facts, node: ast.expr) -> bool:
    """A variable with two tensors in a tuple, as the state of an LSTM is."""
    made = [value.node for value in facts.values(node)]
    is_paired = all(
        isinstance(n, ast.Tuple) and len(n.elts) == 2 and all(map(facts.is_tensor, n.elts))
        for n in made
    )
    return bool(made) and is_paired and is_variable(facts, node)


def _partner(facts: Facts, journey: Journey, use: Use, node: ast.expr) -> Partner:
    """What has the device to move to."""
    sure = facts.certain
    partners = [p for p in facts.partners(use) if p is not node and facts.is_on_replica(p)]
    partners = [each for each in partners if not is_passed_a_stray(facts, use, each)]
    if isinstance(use.at, ast.Subscript) and use.at.value is node and not journey.is_on_host:
        # An index may be on the host on purpose, while what it picks from is not.
        partners = [each for each in partners if sure.device_of(each) == WEIGHTS]
    if name := next(filter(None, (_exact_partner(facts, use, each) for each in partners)), None):
        return Partner(name, is_tensor=True, may_be_scalar=False)
    found = [
        Partner(code, is_tensor=True, may_be_scalar=not sure.shows_its_device(each))
        for each in partners
        if (code := sure.simple_part(each))
    ]
    if sure.goes_to_weights(node) and (code := sure.name_beside(node, WEIGHTS)):
        found.append(Partner(code, is_tensor=True, may_be_scalar=False))
    for each in (
        t for partner in partners for t in _terms(sure, partner) if facts.is_on_replica(t)
    ):
        if isinstance(each, ast.Name) and not _may_have_no_device(facts, each):
            is_tensor = sure.is_tensor(each) or sure.requires_tensor(each)
            found.append(Partner(each.id, is_tensor, not needs_dimensions(sure, each)))
        elif _is_weight(sure, each):
            found.append(Partner(ast.unparse(each), is_tensor=True, may_be_scalar=False))
    # A child's input is taken to be beside its weights, but not where it is the stray itself.
    own = {syntax.code_of(u.node) for u in journey.uses if u.calls and in_same_scope(u.node, node)}
    found = [partner for partner in found if partner.code not in own]
    require(found, f"{where(node)} names no tensor that is sure to be on the right device")
    return min(found, key=lambda partner: (partner.may_be_scalar, not partner.is_tensor))


def _exact_partner(facts: Facts, use: Use, partner: ast.expr) -> str | None:
    """The `x` of `torch.mm(t, x.t())`, which the operation shows to be a tensor beside `t`."""
    call = facts.library_call(use.at)
    is_exact = call and (call.index or (call.tensors > 1 and call.rank is Rank.OTHER))
    if not (is_exact and facts.requires_tensor(partner) and _is_torchs_own(facts, use.at)):
        return None
    while (
        (view := _computation(facts, partner)) and view.made is Made.VIEW and view.owner == "Tensor"
    ):
        partner = view.operands[0]
    return partner.id if isinstance(partner, ast.Name) else None


def _is_torchs_own(facts: Facts, call: ast.AST) -> bool:
    is_function = isinstance(call, ast.Call) and facts.names.dotted(call.func).startswith("torch.")
    return is_function or syntax.last_name(call) in library.ONLY_ON_TENSORS


def _terms(facts: Facts, node: ast.expr) -> list[ast.expr]:
    """The `a` and `b` of `a - b.exp()`. If one is a tensor on a GPU, so is the result."""
    inner: list[ast.expr] = []
    if isinstance(node, ast.BinOp | ast.UnaryOp) and not isinstance(node.op, ast.Mod | ast.Not):
        inner = syntax.operands(node)
    elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Tuple):
        inner = [node.value] if any(isinstance(n, ast.Slice) for n in node.slice.elts) else []
    elif isinstance(node, ast.Attribute) and node.attr == "data":
        inner = [node.value]
    elif isinstance(node, ast.Call) and (call := _computation(facts, node)):
        inner = call.operands[: max(call.tensors, 1)]
    elif isinstance(node, ast.Call):
        inner = _passed_through(facts, node)
    return [term for each in inner for term in _terms(facts, each)] or [node]


def _passed_through(facts: Facts, call: ast.Call) -> list[ast.expr]:
    """The argument beside which a function of the project is sure to give its result."""
    match facts.callees(call):
        case [Callee(function) as callee] if len(function.results) == 1:
            anchor = facts.device_of(function.results[0]).anchor
            return [given for parameter, given in callee.bind(call).items() if parameter is anchor]
    return []


def _computation(facts: Facts, node: ast.AST) -> library.Call | None:
    """A call that the table knows to give a tensor beside its operands."""
    call = facts.library_call(node)
    if not call or call.gives is not Kind.TENSOR or call.lands is not Lands.BESIDE or call.is_move:
        return None
    return call if call.first is How.OPERAND and call.last not in library.TAKES_A_LIST else None


def _is_weight(facts: Facts, node: ast.expr) -> bool:
    """`self.conv.weight`, which the operation reads anyway."""
    is_named = isinstance(node, ast.Attribute) and is_variable(facts, node.value)
    return is_named and facts.device_of(node) == WEIGHTS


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
    is_inert=True,
)
