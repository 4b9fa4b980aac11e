"""Devices that code names outright or remembers, and the layers that it puts on them."""

import ast
import re
from collections.abc import Iterator
from itertools import islice

from dpfix.analysis.model import guesses, holders, library, members, spelling, visits
from dpfix.analysis.model.accesses import assigned_names
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import TENSORS, Attribute, How, Kind, Value, has
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, Scope, default_of, in_init, own_name
from dpfix.analysis.solver import query

CURRENT, HOST, UNKNOWN = "cuda", "cpu", "?"
"""Labels for devices. A numbered GPU's is like `cuda:0`."""
_PUTS_APART = ("to", "cuda", "cpu", "register_forward_pre_hook")
_NUMBERED = re.compile(r"(\(\?:)?cuda:")


@query("placement")
def labels(q: Questions, node: ast.AST) -> Iterator[str]:
    """Which devices an expression may name. A list names its first."""
    for value in q.values(node):
        default = default_of(value.node)
        is_current = default is not None and CURRENT in labels(q, default)
        for given in q.given(value):
            # Nobody may pass anything else than the default.
            if not (given.node is value.node and value.is_argument and is_current):
                is_list = given.kind in (Kind.LIST, Kind.TUPLE)
                for each in q.parts(given, 0)[:1] if is_list else [given]:
                    yield from _labels(q, each)


def _labels(q: Questions, value: Value) -> Iterator[str]:
    made = value.node
    if value.dotted == "torch.device" and isinstance(made, ast.Call) and not value.path:
        yield from (label for part in syntax.arguments(made)[-1:] for label in labels(q, part))
    elif isinstance(made, ast.Constant):
        if type(made.value) is int:
            yield f"cuda:{made.value}" if made.value >= 0 else HOST
        elif isinstance(made.value, str) and re.fullmatch(r"cpu|cuda(:\d+)?", made.value):
            yield made.value
    elif not value.is_argument and any(map(_NUMBERED.match, spelling.patterns(q, made))):
        names = map(syntax.last_name, variables.sources(made))
        is_looked_up = not {"current_device", "device", "get_device"}.isdisjoint(names)
        yield CURRENT if is_looked_up else f"cuda:{ast.unparse(made)}"
    elif syntax.last_name(made) == "current_device":
        yield CURRENT
    elif value.kind in (Kind.UNKNOWN, Kind.CONSTANT):
        yield UNKNOWN


def gpus(q: Questions, node: ast.AST) -> set[str]:
    return {label for label in labels(q, node) if label.startswith("cuda:")}


def is_configured(q: Questions, node: ast.expr) -> bool:
    """`self.args.device`, `opt.gpu_ids[0]` and the like: one device, chosen for the whole run."""
    if isinstance(node, ast.Subscript) and syntax.constant_of(node.slice) == 0:
        node = node.value
    if not isinstance(node, ast.Attribute | ast.Subscript):
        return False
    key = node.attr if isinstance(node, ast.Attribute) else syntax.string_of(node.slice) or ""
    if not guesses.names_device(key) or guesses.names_host_side(key):
        return False
    is_settings = guesses.names_settings(syntax.last_name(node.value)) or _has_options(
        q, node.value
    )
    if not is_settings or has(q.values(node.value), Kind.MODULE, *TENSORS):
        return False
    return UNKNOWN in labels(q, node)


def _has_options(q: Questions, node: ast.expr) -> bool:
    """Whether a constructor is given an object, and builds layers from its attributes."""
    for value in q.values(node) if own_name(node) else ():
        if isinstance(value.node, ast.arg) and in_init(value.node) and not value.path:
            uses = list(q.follow(value.node))
            members = [use for use in uses if use.how is How.ATTRIBUTE]
            if any(use.name not in library.TENSOR_PROPERTIES for use in members):
                return all(use.how not in (How.CALL, How.OPERAND) for use in uses)
    return False


def device_argument(q: Questions, node: ast.Call) -> ast.expr | None:
    """The argument that says where a call puts something."""
    if device := syntax.keyword(node, "device"):
        return device
    call = q.library_call(node) if syntax.last_name(node) in ("to", "cuda") else None
    return syntax.argument(node, 0) if call and call.rest is How.PLACE and call.is_move else None


def moves_a_module(q: Questions, call: ast.AST) -> bool:
    receiver = syntax.receiver_of(call) if syntax.last_name(call) in ("to", "cuda") else None
    moved = q.values(receiver or call)
    built = [value for value in moved if value.is_member and isinstance(value.node, ast.Call)]
    return has(moved, Kind.MODULE) or has(built, Kind.UNKNOWN)


def has_layers_apart(q: Questions, cls: Class) -> bool:
    """Whether some code puts a class's layers on devices one by one, or may move their inputs."""
    return bool(_first_single_move(q, cls))


@query("apart")
def _first_single_move(q: Questions, cls: Class) -> Iterator[object]:
    return islice(_single_moves(q, cls), 1)


def _single_moves(q: Questions, cls: Class) -> Iterator[object]:
    guess = q.guess
    yield from (label for member in q.classes.family(cls) for label in layer_devices(guess, member))
    for member in q.classes.lineage(cls):
        for attribute in (Attribute(cls, name) for name in assigned_names(q.project, member)):
            if has(members.attribute_values(guess, attribute), Kind.MODULE):
                uses = (use for read in guess.reads(attribute) for use in q.follow(read))
                yield from (use.at for use in uses if use.name in _PUTS_APART)
    yield from (use.at for _, use in visits.visits(q, cls, Kind.MODULE) if use.name in _PUTS_APART)
    yield from filter(None, (member.method("_apply") for member in q.classes.lineage(cls)))
    for node in holders.method_uses(q, cls, "_modules", is_direct=True):
        if syntax.is_store(syntax.parent(node)):
            yield node


def layer_devices(q: Questions, scope: Scope) -> set[str]:
    """The different devices that a class or function puts single layers on."""
    found = set()
    for call in scope.all_calls():
        device, name = device_argument(q, call), syntax.last_name(call)
        if device or name in ("cpu", "cuda"):
            # A new instance of the class itself is a whole model, and none of its layers.
            parts = (v for v in q.values(call) if v.ref is not scope or v.whole or in_init(call))
            if any(value.kind is Kind.MODULE and not value.is_self for value in parts):
                found.add(_label(q, device) if device else name)
    return found


def _label(q: Questions, device: ast.expr) -> str:
    origins = [value.node for value in q.values(device)]
    if len(origins) == 1 and isinstance(origins[0], ast.arg):
        return origins[0].arg
    if numbered := gpus(q, device):
        return min(numbered)
    return syntax.string_of(device) or own_name(device) or ast.unparse(variables.sole_value(device))


def is_split(q: Questions, scope: Scope) -> bool:
    """Whether code is written for several devices at once."""
    if len(layer_devices(q, scope) - {CURRENT}) > 1:
        return True
    named = [device for call in scope.all_calls() if (device := device_argument(q, call))]
    written = {min(found) for d in named if not own_name(d) and len(found := gpus(q, d)) == 1}
    remembered = {name for d in named if guesses.names_device(name := own_name(d) or "")}
    has_map = isinstance(scope, Class) and bool(scope.attributes("device_map"))
    return len(written) > 1 or len(remembered) > 1 or has_map
