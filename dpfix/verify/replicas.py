"""Running DataParallel so that it repeats exactly, and noting what each replica touches."""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
from torch import nn

from dpfix.verify import randomness
from dpfix.verify.devices import Devices
from dpfix.verify.objects import REGISTRIES, join
from dpfix.verify.results import Site
from dpfix.verify.sites import innermost_site, user_site
from dpfix.verify.watch import Watch

_UNTRACED = {*REGISTRIES, "__dict__", "__class__"}


class Call(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Touch(NamedTuple):
    """A read or an assignment of an attribute, on a replica or on the original."""

    path: str
    module: nn.Module
    name: str
    is_write: bool
    site: Site | None
    held: tuple[torch.Tensor, ...]
    """The tensors in the attribute at that moment, if it is a list or dict."""


@dataclass
class Replica:
    device: torch.device
    paths: dict[int, str]
    """By id, the paths of its own modules and of the original's."""
    watch: Watch
    accesses: list[Touch]
    output: Any = None
    error: BaseException | None = None
    thread: int | None = None
    """The id of its thread, while it runs."""
    has_waited: bool = False
    """Whether the replicas waited for each other."""


class Ran(NamedTuple):
    replicas: list[Replica]
    output: Any
    """What the wrapper returned."""
    error: BaseException | None
    """What it raised outside the replicas."""


class TimeLimit(BaseException):
    """A replica has taken too long. Nothing of the user's is meant to catch this."""

    site: Site | None = None


class _Turns:
    """Lets one thread run at a time, each with its own random numbers.

    Replicas take turns after each layer, so a race for shared state is lost every time.
    """

    def __init__(self, count: int) -> None:
        self._queue = list(range(count))
        self._changed = threading.Condition()
        self.has_blocked = False
        """Whether one has waited for another, as in synchronised batch norm."""

    def wait(self, index: int) -> None:
        with self._changed:
            while self._queue[0] != index:
                worked = time.process_time()
                seconds = 0.02 if self.has_blocked else 0.5
                if not self._changed.wait(seconds) and time.process_time() - worked < seconds / 50:
                    self.has_blocked = True
                    # The other thread is blocked, perhaps on a lock that this one holds.
                    self._queue.sort(key=lambda other: other != index)

    def leave(self, index: int, *, for_good: bool) -> None:
        with self._changed:
            self._queue.remove(index)
            if not for_good:
                self._queue.append(index)
            self._changed.notify_all()

    def hand_over(self, index: int) -> None:
        restore_random = randomness.save()
        self.leave(index, for_good=False)
        self.wait(index)
        restore_random()


class _Running(threading.local):
    replica: Replica | None = None
    hand_over: Any = None


_running = _Running()


def run_replicas(
    devices: Devices,
    wrapper: nn.DataParallel[nn.Module],
    call: Call,
    seconds: float,
    lookups: Collection[Site | None] = (),
) -> Ran:
    """Call the wrapper. At the lines in `lookups`, `parameters()` works on a replica."""
    parallel_apply, model = wrapper.parallel_apply, wrapper.module
    replicas: list[Replica] = []

    def run(turns: _Turns, index: int, module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        replica = replicas[index]
        turns.wait(index)
        try:
            randomness.seed(0)
            replica.thread = threading.get_ident()
            _running.replica, _running.hand_over = replica, partial(turns.hand_over, index)
            with devices.active(), devices.watched(replica.watch):
                replica.output = module(*args, **kwargs)
        except BaseException as error:
            replica.error = replica.error or error
        finally:
            _running.replica = replica.thread = None
            replica.has_waited = turns.has_blocked
            turns.leave(index, for_good=True)
        return replica.output

    def apply_in_turns(modules: Sequence[nn.Module], *args: Any, **kwargs: Any) -> Any:
        for module, index in zip(modules, wrapper.device_ids, strict=False):
            paths = {id(m): path for root in (model, module) for path, m in root.named_modules()}
            device, accesses = torch.device("cuda", index), list[Touch]()
            replicas.append(Replica(device, paths, Watch(devices, device, accesses), accesses))
        turns = _Turns(len(modules))
        runs: Any = [partial(run, turns, *numbered) for numbered in enumerate(modules)]
        return parallel_apply(runs, *args, **kwargs)

    outcome: list[Ran] = []
    is_recording = torch.is_grad_enabled()

    def call_wrapper() -> None:
        try:
            with devices.active(), torch.set_grad_enabled(is_recording):
                outcome.append(Ran(replicas, wrapper.forward(*call.args, **call.kwargs), None))
        except BaseException as error:
            outcome.append(Ran(replicas, None, error))

    with patch.dict(vars(wrapper), parallel_apply=apply_in_turns), _traced(lookups):
        thread = threading.Thread(target=call_wrapper, daemon=True)
        thread.start()
        thread.join(seconds)
        if thread.is_alive():
            _stop(replicas)
            thread.join(1)
            return Ran(replicas, None, TimeLimit())
    return outcome[0]


def _stop(replicas: list[Replica]) -> None:
    """Note where each replica is stuck, and end those that are still running Python."""
    for replica in replicas:
        if frame := sys._current_frames().get(thread := replica.thread or 0):
            replica.error = error = TimeLimit()
            error.site = innermost_site(traceback.walk_stack(frame))
            raised = ctypes.c_ulong(thread), ctypes.py_object(TimeLimit)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(*raised)


def _note(module: nn.Module, name: str, is_write: bool) -> None:
    replica = _running.replica
    if replica and name not in _UNTRACED and (prefix := replica.paths.get(id(module))) is not None:
        site = user_site(frame := sys._getframe(2))
        if name.endswith("parameters") and "_former_parameters" in frame.f_code.co_consts:
            return  # Such code knows where a replica keeps them.
        value = vars(module).get(name) if site else None
        items = value.values() if isinstance(value, dict) else value if type(value) is list else ()
        held = tuple(item for item in items if type(item) is torch.Tensor)
        replica.accesses.append(Touch(join(prefix, name), module, name, is_write, site, held))


@contextmanager
def _traced(lookups: Collection[Site | None]) -> Iterator[None]:
    def lookup(name: str) -> Any:
        real = getattr(nn.Module, name)

        def look_up(module: nn.Module, *args: Any, **kwargs: Any) -> Any:
            if (
                "_former_parameters" not in vars(module)
                or user_site(sys._getframe(1)) not in lookups
            ):
                return real(module, *args, **kwargs)
            named = module._named_members(lambda m: vars(m).get("_former_parameters", {}).items())
            return named if name == "named_parameters" else (weight for _, weight in named)

        return look_up

    def read(module: nn.Module, name: str) -> Any:
        _note(module, name, is_write=False)
        return object.__getattribute__(module, name)

    def writer(assign: Any) -> Any:
        def write(module: nn.Module, name: str, *args: Any, **kwargs: Any) -> None:
            _note(module, name, is_write=True)
            replica, _running.replica = _running.replica, None  # Assignment itself reads.
            try:
                assign(module, name, *args, **kwargs)
            finally:
                _running.replica = replica

        return write

    call_impl = nn.Module._call_impl

    def call(module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        output = call_impl(module, *args, **kwargs)  # type: ignore[no-untyped-call]
        if _running.replica:
            _running.hand_over()
        return output

    with patch.multiple(
        nn.Module,
        __getattribute__=read,
        __setattr__=writer(nn.Module.__setattr__),
        register_buffer=writer(nn.Module.register_buffer),
        _call_impl=call,
        **{name: lookup(name) for name in ("parameters", "named_parameters")},
    ):
        yield
