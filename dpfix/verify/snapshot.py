"""Saving a model's state and putting it back in place.

A deep copy would not do: its closures would go on using the first model's layers.
"""

import sys
import types
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from dpfix.verify.compare import is_identical
from dpfix.verify.objects import REGISTRIES, SCALARS, has_own_state, slots, walk

Changes = dict[str, tuple[str, Any]]
"""By path, the attribute and a copy of each tensor or scalar that has a new value."""

_ABSENT = object()


class Snapshot:
    """The state of a model, and of the objects among its `inputs`."""

    _copies: dict[int, Tensor]

    def __init__(self, model: nn.Module, inputs: object, earlier: "Snapshot | None" = None) -> None:
        """It shares the copies of an `earlier` one, where they still have the same values."""
        self._model = model
        own = list(slots(model))
        held = {id(slot.value): slot.value for slot in (*own, *walk([("", (model, inputs))]))}
        self.tensors = [value for value in held.values() if isinstance(value, Tensor)]
        known = earlier._copies if earlier else {}
        with torch._C.DisableTorchFunction():
            self._copies = copies = {
                id(t): known[id(t)] if _is_copy(known.get(id(t)), t) else t.detach().clone()
                for t in self.tensors
            }
            self._undo = [undo for value in held.values() for undo in _undoers(value, copies)]
        self._values = {slot.path: copies.get(id(slot.value), slot.value) for slot in own}

    def restore(self) -> None:
        with torch._C.DisableTorchFunction():
            for undo in self._undo:
                undo()

    def changes(self) -> Changes:
        return {
            slot.path: (slot.attribute, _copy(slot.value))
            for slot in slots(self._model)
            if isinstance(slot.value, (Tensor, *SCALARS))
            and not is_identical(slot.value, self._values.get(slot.path, _ABSENT))
        }


def _is_copy(copy: Tensor | None, tensor: Tensor) -> bool:
    return copy is not None and copy.dtype == tensor.dtype and is_identical(copy, tensor)


def _copy(value: Any) -> Any:
    return value.detach().clone() if isinstance(value, Tensor) else value


def _undoers(value: Any, copies: dict[int, Tensor]) -> Iterator[Callable[[], None]]:
    if isinstance(value, Tensor):
        grad = value.grad if value.is_leaf else None
        yield partial(_reset, value, value.data, copies[id(value)], grad, value.requires_grad)
    elif isinstance(value, dict):
        yield partial(_refill, value, list(value.items()))
    elif isinstance(value, list | set | deque):
        yield partial(_refill, value, list(value))
    elif isinstance(value, types.CellType):
        if value != types.CellType():
            yield partial(setattr, value, "cell_contents", value.cell_contents)
    elif type(value) is getattr(sys.modules.get("numpy"), "ndarray", None):
        if value.flags.writeable:
            yield partial(value.__setitem__, ..., value.copy())
    elif has_own_state(value):
        yield from _undoers(vars(value), copies)
        if isinstance(value, nn.Module):
            for registry in REGISTRIES:
                yield from _undoers(getattr(value, registry), copies)


def _reset(tensor: Tensor, data: Tensor, copy: Tensor, grad: Tensor | None, trains: bool) -> None:
    if not is_identical(data, copy):
        data.copy_(copy)
    tensor.data = data
    if tensor.is_leaf:
        tensor.requires_grad, tensor.grad = trains, grad


def _refill(container: Any, items: list[Any]) -> None:
    def identities(entries: Any) -> list[Any]:
        is_pairs = isinstance(container, dict)
        return [tuple(map(id, entry)) if is_pairs else id(entry) for entry in entries]

    # Containers that refuse changes have not changed, and must not be touched.
    now = list(container.items() if isinstance(container, dict) else container)
    if identities(now) != identities(items):
        container.clear()
        if isinstance(container, dict):
            for key, value in items:
                container[key] = value
        else:
            (container.update if isinstance(container, set) else container.extend)(items)
