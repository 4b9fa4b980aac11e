"""Watches a running program's models: each is checked once in each mode, beside its real call."""

import io
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import partial
from inspect import signature
from traceback import walk_stack
from typing import Any
from unittest.mock import patch

import torch
from torch import nn
from torch.nn.parallel.scatter_gather import scatter_kwargs

from dpfix.verify import recording
from dpfix.verify.checks import check_call
from dpfix.verify.objects import tensors_in
from dpfix.verify.replicas import Call
from dpfix.verify.results import CannotVerify, Failure, merged
from dpfix.verify.simulation import SimulatedDevices
from dpfix.verify.sites import class_site, innermost_site, summary
from dpfix.verify.watch import Watch

_MOST_TRIES = 3
"""How often a model is tried whose inputs did not allow a check."""
_FROM_THE_CALL = (None, "batch-split", "small-batch", "shard-length", "ungatherable-output")
"""Without a wrapper, nothing says that the first dimension is a batch, or the output gathered."""


class Enough(KeyboardInterrupt):
    """Stops the program. As an interrupt, it gets past `except Exception` and test runners."""


class _Thread(threading.local):
    is_in_model = False


class Observer:
    def __init__(
        self,
        devices: SimulatedDevices,
        most_calls: int | None,
        every_model: bool,
        most_turns: int | None = None,
    ) -> None:
        """Calls are those of a wrapper. Turns also count those that `every_model` looks at."""
        self._most_turns, self._turns = most_turns, 0
        self.last_turn = 0
        """The last that showed a hazard, or else the first that was checked."""
        self._devices, self._most_calls, self._every_model = devices, most_calls, every_model
        self._thread, self._is_busy = _Thread(), False
        self._tries: dict[object, int] = {}
        self._watches: list[Watch] = []
        self._seen: set[object] = set()
        self.failures: dict[object, Failure] = {}
        self.notes: dict[str, None] = {}
        self.models: set[type] = set()
        """The classes that ran on replicas."""
        self.calls, self.has_scalars, self.has_crashed = 0, False, False

    @contextmanager
    def installed(self) -> Iterator[None]:
        call, forward = nn.Module._call_impl, nn.DataParallel.forward
        function = partial(self._call_function, nn.parallel.data_parallel)
        with (
            patch.object(nn.Module, "_call_impl", self._around(call)),
            patch.object(nn.DataParallel, "forward", self._around(forward)),
            patch.object(nn.parallel, "data_parallel", function),
            patch.object(sys.modules[nn.DataParallel.__module__], "data_parallel", function),
            patch.multiple(self._devices, watch_replica=self._watch, checks_backward=False),
        ):
            yield

    def add(self, failure: Failure) -> None:
        """One line of a class is one finding, however many layers and calls reach it."""
        name = (failure.attribute or "").rpartition(".")[2].partition("[")[0]
        key = failure.site, failure.rule, name
        known = self.failures.get(key)
        (self.failures[key],) = merged([known or failure, failure], lambda _: key)
        if not known or known.seen != self.failures[key].seen:
            self.last_turn = self._turns

    def _around(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def call(module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
            if self._is_busy or self._thread.is_in_model:
                return real(module, *args, **kwargs)
            proceed = partial(real, module, *args, **kwargs)
            if isinstance(module, nn.DataParallel):
                return self._call_wrapped(module, Call(args, kwargs), proceed)
            if self._every_model and _is_a_whole_model(module):
                self._stop_if_enough()
                self._turns += 1
                self._check(module, Call(args, kwargs))
                with patch.object(self._thread, "is_in_model", True):
                    return proceed()
            return proceed()

        return call

    def _call_function(self, real: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        given = dict(zip(signature(real).parameters, args, strict=False)) | kwargs
        if self._is_busy:
            return real(**given)
        module, inputs, keywords = (
            given.pop(n, None) for n in ("module", "inputs", "module_kwargs")
        )
        inputs = inputs if isinstance(inputs, tuple) else () if inputs is None else (inputs,)
        wrapper, call = nn.DataParallel(module, **given), Call(inputs, keywords or {})
        return self._call_wrapped(wrapper, call, partial(real, *args, **kwargs))

    def _call_wrapped(
        self, wrapper: nn.DataParallel[Any], call: Call, proceed: Callable[[], Any]
    ) -> Any:
        self._stop_if_enough()
        self._turns += 1
        is_parallel = len(wrapper.device_ids) > 1
        weights = (*wrapper.module.parameters(), *wrapper.module.buffers())
        if is_parallel and all(each.device == wrapper.src_device_obj for each in weights[:1]):
            self._check(wrapper, call)
        self._watches.clear()
        try:
            with patch.object(self, "_is_busy", True):
                output = proceed()
        except Exception:
            if not (self._watches and self._check(wrapper, call, again=True)):
                raise
            output = self._on_one_device(wrapper, call)
        mismatches = [each for watch in self._watches for each in watch.mismatches]
        if new := [each for each in mismatches if each.site not in self._seen]:
            self._seen.update(each.site for each in new)
            # This batch may have taken another path than the first, or allow no check at all.
            if not self._check(wrapper, call, again=True):
                self.add(Failure(f"on a replica, {new[0].message}", new[0].site))
        if len(self._watches) > 1:
            self.models.add(type(wrapper.module))
            self.has_scalars |= any(each.shape == (2,) for each in tensors_in(output))
        self.calls += 1
        self._stop_if_enough()
        return output

    @property
    def has_enough(self) -> bool:
        limits = (self.calls, self._most_calls), (self._turns, self._most_turns)
        return any(most is not None and count >= most for count, most in limits)

    def _stop_if_enough(self) -> None:
        if self.has_enough:
            raise Enough

    def _watch(self, device: torch.device) -> Watch:
        self._watches.append(watch := Watch(self._devices, device, traces=False))
        return watch

    def _on_one_device(self, wrapper: nn.DataParallel[Any], call: Call) -> Any:
        """Lets the program go on, after a failure of the replicas has been noted."""
        (args,), (kwargs,) = scatter_kwargs(*call, wrapper.device_ids[:1], wrapper.dim)
        with patch.object(self, "_is_busy", True), self._devices.lenient():
            return wrapper.module(*args, **kwargs)

    def _check(self, module: nn.Module, call: Call, *, again: bool = False) -> bool:
        """Try a call on replicas, and leave all as it was. Return whether they fail."""
        is_wrapped = isinstance(module, nn.DataParallel)
        model: Any = module.module if is_wrapped else module
        given = (*call.args, *call.kwargs.values())
        flags = tuple(each if isinstance(each, bool) else each is None for each in given)
        key = frozenset(map(type, nn.Module.modules(model))), model.training, flags, is_wrapped
        if self._tries.get(key, 0) >= _MOST_TRIES and not again:
            return False
        self._tries[key] = self._tries.get(key, 0) + 1
        skipped = f"`{type(model).__name__}` was not checked"
        for recorder in recording.active:
            recorder.call = self._turns
        try:
            with self._undisturbed():
                report = check_call(module, call)
        except Exception as error:
            why = str(error) if isinstance(error, CannotVerify) else summary(error)
            self.notes[f"{skipped}: {why}"] = None
            return False
        if all(each.rule != "small-batch" for each in report.failures):  # Or no replica has run.
            self._tries[key] = _MOST_TRIES
        self.notes = {note: None for note in self.notes if not note.startswith(skipped)}
        self.notes |= dict.fromkeys(note for note in report.notes if "for each GPU" not in note)
        self.models.add(type(model))
        if not self.last_turn or (report.failures and not again):
            self.last_turn = self._turns
        for failure in report.failures:
            if is_wrapped and failure.rule == "small-batch":
                caller = innermost_site(walk_stack(sys._getframe()))
                self.add(replace(failure, site=caller or failure.site))
            elif is_wrapped or failure.rule not in _FROM_THE_CALL:
                self.add(failure)
            else:
                self.notes[f"if `{type(model).__name__}` were wrapped: {failure.message}"] = None
        return not report.passed

    @contextmanager
    def _undisturbed(self) -> Iterator[None]:
        with (
            patch.object(self, "_is_busy", True),
            patch.multiple(self._devices, watch_replica=lambda device: None, checks_backward=True),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            yield


def _is_a_whole_model(module: nn.Module) -> bool:
    """It has code of the user's, and no wrapper of its own inside."""
    parts = list(nn.Module.modules(module))
    return bool(class_site(*parts)) and not any(isinstance(m, nn.DataParallel) for m in parts)
