"""Notes what checked models do on one device and whose code they run, for `--fix` to compare."""

import math
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.optimizer import register_optimizer_step_post_hook

from dpfix.verify.compare import plain
from dpfix.verify.objects import has_own_state, slots
from dpfix.verify.records import Behaviour, Print, Prints, Record
from dpfix.verify.results import Failure
from dpfix.verify.sites import classes_of
from dpfix.verify.trial import Trial, flatten

_WIDTH = 4096


class Recorder:
    def __init__(self) -> None:
        self.call = 0
        """The number of the call that is being checked."""
        self.is_trained = False
        self._behaviours: dict[int, Behaviour] = {}
        self._files: set[str] = set()

    def note(self, trial: Trial) -> None:
        """A call is noted when it is first tried. The trial's model is left in any state."""
        if self.call in self._behaviours:
            return
        model, found = trial.model, list(slots(trial.model))
        objects = [model, *(slot.value for slot in found if has_own_state(slot.value))]
        kinds = {type(each) for each in objects}
        self._files.update(path for kind in kinds for path, _ in classes_of(kind))
        weights = _prints({f"the weight `{n}`": each for n, each in model.named_parameters()})
        given = {f"the buffer `{name}`": each for name, each in model.named_buffers()}
        given |= flatten(tuple(trial.call), "input")
        keys = tuple(nn.Module.state_dict(model, keep_vars=True))
        behaviour = Behaviour(keys, weights, _prints(given), {}, self.is_trained)
        layers = [each for each in objects if isinstance(each, nn.Module)]
        for mode in ("train", "eval"):
            # A program's call need not suit the other mode.
            with suppress(Exception, SystemExit), self._tracing():
                behaviour.results.update(_results(trial, layers, mode))
        trial.start.restore()
        self._behaviours[self.call] = behaviour

    @contextmanager
    def _tracing(self) -> Iterator[None]:
        def note_file(frame: FrameType, event: str, argument: object) -> None:
            self._files.add(frame.f_code.co_filename)

        earlier = sys.gettrace()
        sys.settrace(note_file)
        try:
            yield
        finally:
            sys.settrace(earlier)

    def record(
        self, failures: Iterable[Failure], notes: Iterable[str] = (), problem: str = ""
    ) -> Record:
        failures = tuple(each if each.seen else each.observed() for each in failures)
        files = self._files | {failure.site.path for failure in failures if failure.site}
        real = frozenset(map(os.path.realpath, files))
        return Record(failures, tuple(notes), problem, real, self._behaviours)


active: list[Recorder] = []


@contextmanager
def recording() -> Iterator[Recorder]:
    recorder = Recorder()
    with ExitStack() as stack:
        hook = register_optimizer_step_post_hook(lambda *_: setattr(recorder, "is_trained", True))
        stack.callback(hook.remove)
        active.append(recorder)
        stack.callback(active.pop)
        yield recorder


def _results(trial: Trial, layers: list[nn.Module], mode: str) -> Prints:
    trial.start.restore()
    # Layers that a fix registers will follow the model's mode, which is not to count as a change.
    for layer in layers:
        layer.training = mode == "train"
    with torch.set_grad_enabled(mode == "train"):
        results = trial.results_of_first_chunk()
    return _prints({f"in {mode} mode, {name}": each for name, each in results.items()})


def _prints(values: dict[str, Any]) -> Prints:
    with torch._C.DisableTorchFunction():
        return {name: _print(value) for name, value in values.items()}


def _print(value: Any) -> Print:
    if not isinstance(value, Tensor) or value.is_meta:
        return Print(repr(value))
    tensor = plain(value)
    kind = f"{tensor.dtype} {tuple(tensor.shape)}"
    tensor = torch.view_as_real(tensor) if tensor.is_complex() else tensor
    precision = torch.finfo(tensor.dtype if tensor.is_floating_point() else torch.float32).eps
    # The huge values of a mask must not drown the others.
    flat = tensor.flatten().float().asinh().nan_to_num(1e3, 1e2, -1e2)
    rows = nn.functional.pad(flat, (0, -len(flat) % _WIDTH)).view(-1, _WIDTH)
    noise = torch.Generator().manual_seed(0)
    across = torch.randn(_WIDTH, 3, generator=noise, dtype=torch.float32, device="cpu")
    down = torch.randn(len(rows), 3, generator=noise, dtype=torch.float32, device="cpu")
    sums = (rows @ across * down).sum(0)
    return Print(kind, tuple(sums.tolist()), math.pow(precision, 2 / 3) * float(flat.norm()))
