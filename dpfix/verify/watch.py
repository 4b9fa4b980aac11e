"""Notes each mismatch in a replica's thread, and where the tensor on the wrong device came from."""

import sys
import traceback
from collections.abc import Sized
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from dpfix.observations import Step
from dpfix.verify.devices import CPU, DeviceMismatch, Devices
from dpfix.verify.objects import tensors_in
from dpfix.verify.placement import memory_of
from dpfix.verify.results import Site
from dpfix.verify.sites import innermost_site, user_site
from dpfix.verify.steps import steps_of

_MOST_MISMATCHES, _MOST_SOURCES = 200, 8
_NAME_A_DEVICE = ("to", "cuda", "cpu")


class Origin(NamedTuple):
    """What a tensor was computed from, as far as that was off the replica's device too."""

    sources: tuple[Tensor, ...] = ()
    """Those that were there before the call."""
    made: Site | None = None
    """Else where the call made it, or put it there."""
    is_placed: bool = False
    """Whether that line named the device."""


class Mismatch(NamedTuple):
    message: str
    site: Site | None
    strays: list[tuple[Tensor, torch.device]]
    origin: Origin
    frames: list[tuple[dict[str, Any], set[int]]]
    """From the outermost: the globals of the user's code, and the ids of the modules in hand."""
    accesses: int
    """How many attributes the replica had read by then."""
    steps: tuple[Step, ...]


class Watch:
    def __init__(
        self, devices: Devices, device: torch.device, accesses: Sized = (), traces: bool = True
    ) -> None:
        """Without `traces` it is quick, but knows no origins."""
        self.device, self._devices, self._accesses, self._traces = device, devices, accesses, traces
        self._origins: dict[int, tuple[Any, Origin]] = {}
        self._found: dict[tuple[object, ...], Mismatch] = {}

    @property
    def mismatches(self) -> list[Mismatch]:
        return list(self._found.values())

    def note_result(self, name: str, args: Any, kwargs: Any, result: Any) -> None:
        strays = [t for t in tensors_in(result) if self._is_stray(t)] if self._traces else ()
        if not strays:
            return
        operands = list(tensors_in((args, kwargs)))
        device = self._devices.device_of(strays[0])
        before = [each for each in operands if self._devices.device_of(each) == device]
        is_moved = name in _NAME_A_DEVICE and operands[0] is not strays[0]
        if before and not (is_moved and before[0] is not operands[0]):
            origin = self._origin_of(before)
        else:
            site = innermost_site(traceback.walk_stack(sys._getframe()))
            origin = Origin((), site, is_moved or kwargs.get("device") is not None)
        known = {id(memory_of(each)) for each in operands}
        for memory in (memory_of(each) for each in strays if id(memory_of(each)) not in known):
            self._origins[id(memory)] = memory, origin  # Keeping it keeps its id apart.

    def note_mismatch(self, error: DeviceMismatch) -> None:
        """It may also be an error that was caught, whose traceback then has the frames."""
        others = [(tensor, device) for tensor, device in error.operands if device != self.device]
        strays = [each for each in others if each[0].dim() or each[1] != CPU] or others
        frames = [*_frames(), *traceback.walk_tb(error.__traceback__)]
        origin = self._origin_of([tensor for tensor, _ in strays])
        site = innermost_site(reversed(frames))
        at = next((frame.f_lasti for frame, _ in reversed(frames) if user_site(frame)), 0)
        key = site, at, origin.made, *(id(memory_of(tensor)) for tensor in origin.sources)
        is_first = all(other[:2] != key[:2] for other in self._found)  # No place is left out.
        if key not in self._found and (is_first or len(self._found) < _MOST_MISMATCHES):
            seen = [(f.f_globals if user_site(f) else {}, _modules_in(f)) for f, _ in frames]
            steps = self._steps(frames, [tensor for tensor, _ in strays]) if self._traces else ()
            accesses = len(self._accesses)
            self._found[key] = Mismatch(str(error), site, strays, origin, seen, accesses, steps)

    def _steps(self, frames: list[tuple[FrameType, int]], strays: list[Tensor]) -> tuple[Step, ...]:
        def roots(tensor: Tensor) -> set[Site | int | None]:
            origin = self._origin_of([tensor])
            return {origin.made, *(id(memory_of(each)) for each in origin.sources)} - {None}

        blamed = {root for tensor in strays for root in roots(tensor)}
        return steps_of(
            [frame for frame, _ in frames],
            lambda tensor: self._is_stray(tensor) and not blamed.isdisjoint(roots(tensor)),
            lambda tensor: not self._is_stray(tensor),
        )

    def _is_stray(self, tensor: Tensor) -> bool:
        return self._devices.device_of(tensor) != self.device

    def _origin_of(self, tensors: list[Tensor]) -> Origin:
        origins = [self._origins.get(id(memory_of(t)), (None, Origin((t,))))[1] for t in tensors]
        sources = {id(memory_of(each)): each for origin in origins for each in origin.sources}
        # A scalar on the host goes with any device, so is seldom what is at fault.
        ranked = sorted(sources.values(), key=lambda tensor: not tensor.dim())
        made = next((origin for origin in origins if origin.made), Origin())
        return made._replace(sources=tuple(ranked[:_MOST_SOURCES]))


def _frames() -> list[tuple[FrameType, int]]:
    return list(traceback.walk_stack(sys._getframe(1)))[::-1]


def _modules_in(frame: FrameType) -> set[int]:
    return {id(value) for value in frame.f_locals.values() if issubclass(type(value), nn.Module)}
