"""Walking everything that a model holds, registered or not."""

import functools
import types
import weakref
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from torch import Tensor, nn
from torch.distributions import Distribution

from dpfix.verify.sites import is_framework

REGISTRIES = ("_modules", "_parameters", "_buffers")
CONTAINERS = (dict, list, tuple, set, frozenset, deque)
SCALARS = (bool, int, float, complex, str, bytes, type(None))


class Slot(NamedTuple):
    """A place that holds a value, and the way there from an attribute of a registered module."""

    path: str
    attribute: str
    """The path of that attribute."""
    chain: tuple[Any, ...]
    """The attribute's value, each object on the way, and last the value here."""

    @property
    def value(self) -> Any:
        return self.chain[-1]


def join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def tensors_in(value: object) -> Iterator[Tensor]:
    """The tensors in nested tuples, lists and dicts."""
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(item)


def attributes(module: nn.Module) -> dict[str, Any]:
    """A module's attributes by name, with the containers and tensors that its class holds."""
    found = {
        name: value
        for cls in reversed(type(module).__mro__)
        if not is_framework(cls.__module__)
        for name, value in vars(cls).items()
        if isinstance(value, dict | list | Tensor | nn.Module) and not name.startswith("__")
    }
    for registry in REGISTRIES:
        found.update(getattr(module, registry).items())
    found.update(item for item in vars(module).items() if item[0] not in REGISTRIES)
    return found


def has_own_state(value: object) -> bool:
    """Whether `value` is an object whose attributes are model state, unlike a logger's."""
    if isinstance(value, type | Tensor):
        return False
    is_foreign = is_framework(type(value).__module__ or "")
    is_plain = isinstance(value, nn.Module | types.SimpleNamespace | Distribution)
    return (is_plain or not is_foreign) and type(value).__dictoffset__ != 0


def _contents(value: Any) -> Iterator[tuple[str, Any]]:
    """What `value` holds, each with the text that leads to it. Captured values have none."""
    if type(value) in weakref.ProxyTypes:
        with suppress(ReferenceError):
            yield "", value.__repr__.__self__
    elif isinstance(value, nn.Module):
        yield from ((f".{name}", item) for name, item in attributes(value).items())
    elif isinstance(value, dict):
        yield from ((f"[{key!r}]", item) for key, item in dict.items(value))
    elif isinstance(value, CONTAINERS):
        yield from ((f"[{index}]", item) for index, item in enumerate(value))
    elif isinstance(value, types.MethodType):
        yield from (("", value.__self__), ("", value.__func__))
    elif isinstance(value, types.BuiltinMethodType):
        yield "", value.__self__
    elif isinstance(value, types.FunctionType):
        captured = (value.__closure__, value.__defaults__, (value.__kwdefaults__ or {}).values())
        yield from (("", item) for items in captured for item in items or ())
    elif isinstance(value, functools.partial):
        yield from (("", item) for item in (value.func, *value.args, *value.keywords.values()))
    elif isinstance(value, types.CellType):
        with suppress(ValueError):  # The variable is not assigned yet.
            yield "", value.cell_contents
    elif isinstance(value, weakref.ref):
        yield "", value()
    elif has_own_state(value):
        yield from ((f".{name}", item) for name, item in vars(value).items())


def walk(roots: Iterable[tuple[str, Any]], stop: Collection[int] = ()) -> Iterator[Slot]:
    """Every slot under the named roots, nearest first, not entering the objects with ids `stop`."""
    entered = set(stop)
    queue = deque(Slot(path, path, (value,)) for path, value in roots)
    while queue:
        slot = queue.popleft()
        if type(slot.value) not in weakref.ProxyTypes:
            yield slot
        if type(slot.value) not in SCALARS and id(slot.value) not in entered:
            entered.add(id(slot.value))
            for step, item in _contents(slot.value):
                queue.append(Slot(slot.path + step, slot.attribute, (*slot.chain, item)))


def slots(model: nn.Module) -> Iterator[Slot]:
    """Every slot under every attribute of the model's registered modules."""
    modules = dict(nn.Module.named_modules(model))
    roots = (
        (join(prefix, name), value)
        for prefix, module in modules.items()
        for name, value in attributes(module).items()
    )
    return walk(roots, stop={id(module) for module in modules.values()})
