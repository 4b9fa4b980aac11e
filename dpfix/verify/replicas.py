"""Running DataParallel so that it repeats exactly, and noting what each replica touches."""

import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
from torch import nn

from dpfix.verify import randomness
from dpfix.verify.devices import Devices
from dpfix.verify.objects import REGISTRIES, join
from dpfix.verify.results import Site
from dpfix.verify.sites import user_site

_UNTRACED = {*REGISTRIES, "__dict__", "__class__"}


class Call(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Access(NamedTuple):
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
    accesses: list[Access] = field(default_factory=list)
    output: Any = None
    error: BaseException | None = None


class _Turns:
    """Lets one thread run at a time, each with its own random numbers.

    Replicas take turns after each layer, so a race for shared state is lost every time.
    """

    def __init__(self, count: int) -> None:
        self._queue = list(range(count))
        self._changed = threading.Condition()

    def wait(self, index: int) -> None:
        with self._changed:
            while self._queue[0] != index:
                worked = time.process_time()
                if not self._changed.wait(0.5) and time.process_time() - worked < 0.005:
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
    devices: Devices, model: nn.Module, call: Call, seed: int
) -> tuple[list[Replica], Exception | None]:
    """Call the model through DataParallel. Return its replicas, and any error outside them."""
    parallel = devices.data_parallel(model)
    parallel_apply = parallel.parallel_apply
    replicas: list[Replica] = []

    def run(turns: _Turns, index: int, module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        replica = replicas[index]
        turns.wait(index)
        try:
            randomness.seed(seed)
            _running.replica, _running.hand_over = replica, partial(turns.hand_over, index)
            with devices:
                replica.output = module(*args, **kwargs)
        except (Exception, SystemExit) as error:
            replica.error = error
        finally:
            _running.replica = None
            turns.leave(index, for_good=True)
        return replica.output

    def apply_in_turns(modules: Sequence[nn.Module], inputs: Any, kwargs: Any) -> Any:
        for module, index in zip(modules, devices.ids, strict=False):
            paths = {id(m): path for root in (model, module) for path, m in root.named_modules()}
            replicas.append(Replica(torch.device("cuda", index), paths))
        turns = _Turns(len(modules))
        runs: Any = [partial(run, turns, *numbered) for numbered in enumerate(modules)]
        with _traced():
            return parallel_apply(runs, inputs, kwargs)

    try:
        with patch.object(parallel, "parallel_apply", apply_in_turns):
            parallel(*call.args, **call.kwargs)
    except Exception as error:
        return replicas, error
    return replicas, None


def _note(module: nn.Module, name: str, is_write: bool) -> None:
    replica = _running.replica
    if replica and name not in _UNTRACED and (prefix := replica.paths.get(id(module))) is not None:
        site = user_site(sys._getframe(2))
        value = vars(module).get(name) if site else None
        items = value.values() if isinstance(value, dict) else value if type(value) is list else ()
        held = tuple(item for item in items if type(item) is torch.Tensor)
        replica.accesses.append(Access(join(prefix, name), module, name, is_write, site, held))


@contextmanager
def _traced() -> Iterator[None]:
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
    ):
        yield
