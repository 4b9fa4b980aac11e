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
from dpfix.verify.placement import memory_of

Changes = dict[str, tuple[str, Any]]
"""By path, the attribute and a copy of each tensor or scalar that has a new value."""

_ABSENT = object()


class Snapshot:
    """The state of a model, and of the objects among its `inputs`."""

    _copies: dict[int, Tensor]

    def __init__(self, model: nn.Module, inputs: object, earlier: "Snapshot | None" = None) -> None:
        """The first of two copies no tensors until the second is taken, once the model is moved.

        A weight that has moved leaves its old memory untouched, which then serves both as the copy.
        """
        self._model = model
        own = list(slots(model))
        held = {id(slot.value): slot.value for slot in (*own, *walk([("", (model, inputs))]))}
        self.tensors = [value for value in held.values() if isinstance(value, Tensor)]
        with torch._C.DisableTorchFunction():
            self._copies = {id(tensor): tensor.data for tensor in self.tensors}
            if earlier:
                self._take_copies(earlier)
            self._undo = [undo for value in held.values() for undo in _undoers(value, self._copies)]
        self._values = {slot.path: self._copies.get(id(slot.value), slot.value) for slot in own}

    def _take_copies(self, earlier: "Snapshot") -> None:
        in_use = {id(memory): memory for memory in map(memory_of, self.tensors)}
        for key, data in earlier._copies.items():
            # A sparse tensor has no storage by which to tell.
            if id(memory_of(data)) in in_use or data.layout != torch.strided:
                earlier._copies[key] = data.clone()
        for key, data in self._copies.items():
            known = earlier._copies.get(key)
            self._copies[key] = (
                known if known is not None and _is_copy(known, data) else data.clone()
            )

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


def _is_copy(copy: Tensor, tensor: Tensor) -> bool:
    return copy.dtype == tensor.dtype and is_identical(copy, tensor)


def _copy(value: Any) -> Any:
    return value.detach().clone() if isinstance(value, Tensor) else value


def _undoers(value: Any, copies: dict[int, Tensor]) -> Iterator[Callable[[], None]]:
    if isinstance(value, Tensor):
        grad = value.grad if value.is_leaf else None
        yield partial(_reset, value, value.data, copies, grad, value.requires_grad)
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


def _reset(
    tensor: Tensor, data: Tensor, copies: dict[int, Tensor], grad: Tensor | None, trains: bool
) -> None:
    if not is_identical(data, copy := copies[id(tensor)]):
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
