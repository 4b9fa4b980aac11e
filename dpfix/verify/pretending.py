"""What the parts of the simulation share: the current device, and how strict it is."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from dpfix.verify.devices import CPU, Devices, Watcher

Replacement = tuple[Any, str, Any]
"""An owner, the name of its attribute, and what stands in for that."""


class Pretending(Devices):
    def __init__(self, ids: Sequence[int] = (0, 1)) -> None:
        super().__init__(ids)
        self.default: str | torch.device | None = None
        """Where new tensors go, if the program has made a GPU torch's default."""
        self.checks_backward = True
        self.watch_replica: Callable[[torch.device], Watcher | None] = lambda device: None

    @contextmanager
    def current(self, device: Any) -> Iterator[None]:
        """Make `device` the one that a bare "cuda" means in this thread."""
        before = self.thread.current
        self.set_current(device)
        try:
            yield
        finally:
            self.thread.current = before

    def set_current(self, device: Any) -> None:
        if device not in (None, -1) and (index := self.resolve(device).index) is not None:
            self.thread.current = index

    def resolve(self, device: Any) -> torch.device:
        device = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
        if device.type == "cuda" and device.index is None:
            return torch.device("cuda", self.thread.current)
        return CPU if device.type == "cpu" else device

    @contextmanager
    def lenient(self, is_lenient: bool = True) -> Iterator[None]:
        """Let operations in this thread mix devices, or stop them from doing so."""
        before, self.thread.is_lenient = self.thread.is_lenient, is_lenient
        try:
            yield
        finally:
            self.thread.is_lenient = before
