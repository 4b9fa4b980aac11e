"""Devices that code names outright or remembers, and the tensors and layers it puts on them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from dpfix.analysis import tree, variables
from dpfix.analysis.files import File
from dpfix.analysis.flow import Outcome
from dpfix.analysis.scopes import Class, Scope, code, function_of, own_name
from dpfix.analysis.value import Kind, has

if TYPE_CHECKING:
    from dpfix.analysis.facts import Facts

_OF = r"\s*(?:\d|(?:\w+\.)*(\w+)(?:\.|\[.)device\b)"
_DEVICES = [
    re.compile(pattern)
    for pattern in (
        rf"cuda(?::|[\"'],|\((?:{_OF}|\s*[^)\s]))",
        rf"to\((?<=\.to\(){_OF}",
        rf"vice(?<=device) ?[=(]{_OF}",
    )
]
_ASSIGNED = re.compile(r"(\w+)\s*(?::[^=\n]+)?=")
_SETTINGS = re.compile(r"_?(args|opts?|options|cfg|conf|config|hparams|settings|params)")
_IMPORTED_DEVICES = {"device", "DEVICE", "Device", "dev", "default_device", "DEFAULT_DEVICE"}
_HOST_SIDE = re.compile(r"(?i)offload|out|stor|cpu|host|cache|save")
_DEVICE_WORD = re.compile(r"(?i)device|(^|_)dev$|gpu")


def gpu_cues(file: File) -> Iterator[int]:
    """Where a numbered GPU is written, or a global that may hold one is used."""
    text = file.text
    matches = [match for pattern in _DEVICES for match in pattern.finditer(text)]
    offsets = [match.start() for match in matches if not match[1]]
    yield from offsets
    names = set()
    for offset in offsets:
        line = text[text.rfind("\n", 0, offset) + 1 : offset]
        is_global = not file.block_at(offset).name
        names.update(_ASSIGNED.findall(file.block_at(offset).text) if is_global else [])
        names.update(filter(_DEVICE_WORD.search, _ASSIGNED.findall(line)))
        names.update(["device"] if "return " in line else [])
    names.update(file.imported & _IMPORTED_DEVICES)
    names.update(_IMPORTED_DEVICES if "*" in file.imported else ())
    for name in sorted(names):
        yield from (match.start() for match in re.finditer(rf"{name}\b(?<!\w{name})", text))
    modules = file.imported - {"torch"}
    for match in matches:
        if match[1] and (match[1] in modules or _SETTINGS.fullmatch(match[1])):
            yield match.start()


def is_configured(facts: Facts, node: ast.expr) -> bool:
    """`self.args.device` and the like: one device, chosen for the whole run."""
    if not isinstance(node, ast.Attribute | ast.Subscript):
        return False
    key = node.attr if isinstance(node, ast.Attribute) else tree.string_of(node.slice)
    is_settings = key == "device" and _SETTINGS.fullmatch(tree.last_name(node.value))
    return bool(is_settings) and not has(facts.values.of(node.value), Kind.MODULE, Kind.TENSOR)


def device_argument(call: ast.Call) -> ast.expr | None:
    if device := tree.keyword(call, "device"):
        return device
    is_move = isinstance(call.func, ast.Attribute) and call.func.attr in ("to", "cuda")
    return call.args[0] if is_move and call.args else None


def gpu_indices(facts: Facts, node: ast.AST) -> set[str]:
    """The GPU numbers that an expression for a device spells out, as they are written."""
    found = set()
    for value in facts.values.of(node):
        made = value.node
        text = tree.string_of(made)
        if isinstance(made, ast.Constant) and type(made.value) is int and made.value >= 0:
            found.add(str(made.value))
        elif isinstance(made, ast.JoinedStr) and re.match(r"f.cuda:", code(made)):
            found |= set() if "device" in code(made) else {code(made)}
        elif text and re.fullmatch(r"cuda:\d+", text):
            found.add(text[5:])
        elif value.dotted == "torch.device" and isinstance(made, ast.Call):
            found |= {index for part in tree.arguments(made) for index in gpu_indices(facts, part)}
    return found


def may_be_pinned(facts: Facts, store: ast.Attribute) -> bool:
    """Whether an attribute may be given one particular GPU."""
    value = tree.value_of(store)
    if _HOST_SIDE.search(store.attr):
        return False  # A place to put results, apart from where the model runs.
    return value is not None and _may_be_pinned(facts, value, bool(_DEVICE_WORD.search(store.attr)))


def _may_be_pinned(facts: Facts, node: ast.expr, is_device: bool) -> bool:
    for value in facts.values.of(node):
        made, function = value.node, function_of(value.node)
        if value.dotted == "torch.device" and isinstance(made, ast.Call):
            if any(_may_be_pinned(facts, part, True) for part in tree.arguments(made)):
                return True
        elif isinstance(made, ast.arg) and function:
            default = function.default(made)
            is_current = default and "cuda" in code(default) and not gpu_indices(facts, default)
            given = facts.usage.passed(made) if is_device and not is_current else []
            is_always_current = given and all(_is_current_device(facts, node) for node in given)
            if (is_device or made.arg == "device") and not is_current and not is_always_current:
                return value.kind in (Kind.UNKNOWN, Kind.CONSTANT)
        elif isinstance(made, ast.Attribute):
            if made.attr == "device" or (is_device and value.kind is Kind.UNKNOWN):
                return True
        elif (isinstance(made, ast.expr) and re.match(r"f?[\"']cuda:", code(made))) or (
            is_device and gpu_indices(facts, made)
        ):
            return True
    return False


def _is_current_device(facts: Facts, node: ast.expr) -> bool:
    """`"cuda"` without a number, perhaps with a fallback to the CPU."""
    spelled = " ".join(code(value.node) for value in facts.values.of(node))
    return bool(re.search(r"[\"']cuda[\"']", spelled)) and not gpu_indices(facts, node)


def places_tensors(facts: Facts, node: ast.expr) -> bool:
    """Whether an expression is used as the device to put something on."""
    for alias in facts.contents.aliases(node):
        if call := tree.call_taking(alias):
            function = facts.values.callee(call)
            given = [p.arg for p in function.receiving(call, alias)] if function else []
            if given == ["device"] or (
                device_argument(call) is alias and _stays_there(facts, call)
            ):
                return True
    return False


def _stays_there(facts: Facts, placed: ast.Call) -> bool:
    """Whether a tensor is used where it is put, and not just moved on or read by the host."""
    encounters = facts.flow.follow(placed)
    return not encounters or not all(
        each.outcome is Outcome.MOVED or tree.last_name(tree.parent(each.node)) == "numpy"
        for each in encounters
    )


def layer_devices(facts: Facts, scope: Scope) -> set[str]:
    """The different devices that a class or function puts layers on."""
    found = set()
    for inner in scope.walk():
        for call in inner.index.calls:
            device = device_argument(call)
            is_move = isinstance(call.func, ast.Attribute) and call.func.attr in (
                "to",
                "cuda",
                "cpu",
            )
            moved = call.func.value if is_move and isinstance(call.func, ast.Attribute) else call
            if (device or is_move) and has(facts.values.of(moved), Kind.MODULE):
                if device and not has(facts.values.of(device), Kind.FUNCTION):
                    found.add(_device_label(facts, device))
                elif tree.last_name(call) == "cpu":
                    found.add("cpu")
    return found


def _device_label(facts: Facts, device: ast.expr) -> str:
    if indices := gpu_indices(facts, device):
        return f"cuda:{min(indices)}"
    origins = [value.node for value in facts.values.of(device)]
    if len(origins) == 1 and isinstance(origins[0], ast.arg):
        return origins[0].arg
    return tree.string_of(device) or own_name(device) or code(variables.sole_value(device))


def is_split(facts: Facts, scope: Scope) -> bool:
    """Whether code is written for several devices at once."""
    if len(layer_devices(facts, scope)) > 1:
        return True
    devices = [device_argument(call) for inner in scope.walk() for call in inner.index.calls]
    numbers = {n for d in devices if d for n in gpu_indices(facts, d)}
    remembered = {name for d in devices if d and _DEVICE_WORD.search(name := own_name(d) or "")}
    has_map = isinstance(scope, Class) and "device_map" in scope.text
    return len(numbers) > 1 or len(remembered) > 1 or has_map
