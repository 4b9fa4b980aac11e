"""One model and one batch, run on a single device or on replicas from the same starting state."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from dpfix.verify import randomness
from dpfix.verify.devices import Devices
from dpfix.verify.objects import SCALARS, slots, tensors_in, walk
from dpfix.verify.replicas import Call, Ran, Replica, run_replicas
from dpfix.verify.results import CannotVerify, Site
from dpfix.verify.sites import summary
from dpfix.verify.snapshot import Changes, Snapshot
from dpfix.verify.watch import Watch


@dataclass(frozen=True)
class Outcome:
    outputs: list[dict[str, Any]]
    """For each chunk, the tensors and scalars in the output, by path."""
    gradients: dict[str, Tensor]
    changes: list[Changes]
    """What changed on the original: after each chunk alone, or once after all the replicas."""
    is_backward_random: bool = False


GRADIENT_OF = "the gradient of"
"""How the name of each of an outcome's gradients begins."""
_LARGE = 1 << 16
LEAST_SECONDS = 30.0
"""The replicas get this long, or fifty times what one device took."""


class Trial:
    """Expects a model that is on the first device and in the mode to be tried."""

    def __init__(
        self, devices: Devices, wrapper: nn.DataParallel[nn.Module], call: Call, found: Snapshot
    ) -> None:
        self.devices, self.wrapper, self.model = devices, wrapper, wrapper.module
        # From the host, every chunk is a fresh copy, which forward is free to write into.
        self.call = Call(*tree_map_only(Tensor, _on_host, tuple(call)))
        self.start, self.seconds = Snapshot(self.model, call, found), LEAST_SECONDS
        self.watch = Watch(devices, torch.device("cuda", wrapper.device_ids[0]), traces=False)
        """Of the runs on one device."""
        self._weights = {
            id(slot.value): slot
            for slot in reversed(list(slots(self.model)))
            if isinstance(slot.value, Tensor) and slot.value.is_leaf and slot.value.requires_grad
        }

    def chunks(self, count: int = 2) -> list[Call]:
        """The batch as DataParallel splits it, but all on the first device."""
        try:
            args, kwargs = self.wrapper.scatter(*self.call, self.wrapper.device_ids[:1] * count)
        except Exception as error:
            raise CannotVerify(f"DataParallel cannot split the inputs: {summary(error)}") from error
        if len(args) < count or not any(True for _ in tensors_in(self.call)):
            raise CannotVerify(
                "the inputs do not split in two: DataParallel needs tensors, alone or in tuples, "
                f"lists and dicts, with a batch of at least 2 in dimension {self.wrapper.dim}"
            )
        return [Call(*chunk) for chunk in zip(args, kwargs, strict=False)]

    def forward(self, chunk: int, seed: int = 0, *, of: int = 2) -> Any:
        """Call the original on one chunk, from whatever state it is in."""
        args, kwargs = self.chunks(of)[chunk]
        randomness.seed(seed)
        with self.devices.watched(self.watch):
            return self.model(*args, **kwargs)

    def on_one_device(self) -> Outcome:
        outputs, changes, is_random, began = [], [], False, time.monotonic()
        gradients: dict[str, Tensor] = {}
        for chunk in range(2):
            self.start.restore()
            output = self.forward(chunk)
            outputs.append(flatten(output))
            changes.append(self.start.changes())
            before = randomness.fingerprint()
            with self.devices.watched(self.watch):
                self._backward([output])
            is_random = is_random or randomness.fingerprint() != before
            for name, gradient in self._gradients():
                gradients[name] = gradients.pop(name) + gradient if chunk else gradient
        self.seconds = max(LEAST_SECONDS, 50 * (time.monotonic() - began))
        return Outcome(outputs, gradients, changes, is_random)

    def results_of_first_chunk(self) -> dict[str, Any]:
        """The output and the gradients by name, from whatever state the model is in."""
        with patch.object(self, "watch", Watch(self.devices, self.watch.device, traces=False)):
            output = self.forward(0)
            with self.devices.watched(self.watch):
                self._backward([output])
        return flatten(output) | dict(self._gradients())

    def on_replicas(self, lookups: Collection[Site | None] = ()) -> Ran:
        self.start.restore()
        return run_replicas(self.devices, self.wrapper, self.call, self.seconds, lookups)

    def outcome_of(self, replicas: Sequence[Replica]) -> Outcome:
        outputs = [replica.output for replica in replicas]
        flat, changes = [flatten(output) for output in outputs], self.start.changes()
        self._backward(outputs)
        return Outcome(flat, dict(self._gradients()), [changes])

    def on_whole_batch(self) -> tuple[dict[str, Any], bool] | None:
        """The output and whether it drew random numbers, or None if one device cannot give it."""
        self.start.restore()
        with suppress(Exception, SystemExit):
            randomness.seed(0)
            before = randomness.fingerprint()
            output = flatten(self.forward(0, of=1))
            return output, randomness.fingerprint() != before
        return None

    def in_eval_mode(self, call: Call) -> tuple[dict[str, Any], bool] | None:
        """Like `on_whole_batch`, for any arguments, and without the mixing that training does."""
        self.start.restore()
        watch = Watch(self.devices, self.watch.device, traces=False)
        try:
            for module in nn.Module.modules(self.model):
                module.training = False
            args, kwargs = tree_map_only(Tensor, lambda t: t.to(watch.device), tuple(call))
            randomness.seed(0)
            before = randomness.fingerprint()
            with self.devices.watched(watch), torch.no_grad():
                output = self.model(*args, **kwargs)
            return flatten(output), randomness.fingerprint() != before
        except (Exception, SystemExit):
            return None
        finally:
            self.start.restore()

    def _backward(self, outputs: Iterable[Any]) -> None:
        roots = [t for output in outputs for t in _leaves(output).values() if _is_trained(t)]
        if roots and torch.is_grad_enabled():
            torch.autograd.backward(roots, [_direction(root) for root in roots], retain_graph=True)

    def _gradients(self) -> Iterator[tuple[str, Tensor]]:
        """They are taken off the weights, so that they are held only once."""
        for slot in reversed(self._weights.values()) if torch.is_grad_enabled() else ():
            gradient, slot.value.grad = slot.value.grad, None
            if gradient is None:  # DataParallel gives zeros to weights that no output depends on.
                gradient = slot.value.new_zeros(()).expand(slot.value.shape)
            yield f"{GRADIENT_OF} `{slot.path}`", _condensed(gradient.to_dense())


def flatten(output: Any, name: str = "output") -> dict[str, Any]:
    """Copies of the tensors and scalars in an output, by path."""
    return {
        f"`{path}`": value.detach().clone() if isinstance(value, Tensor) else value
        for path, value in _leaves(output, name).items()
    }


def _leaves(output: Any, name: str = "output") -> dict[str, Any]:
    found = walk([(name, output)])
    return {slot.path: slot.value for slot in found if isinstance(slot.value, (Tensor, *SCALARS))}


def _condensed(gradient: Tensor) -> Tensor:
    """A large one is kept as randomly weighted sums of its rows and of its columns."""
    if gradient.numel() <= _LARGE or gradient.dim() < 2:
        return gradient
    table = gradient.flatten(1)
    return torch.cat([table @ _direction(table[0]), _direction(table[:, 0]) @ table])


def _on_host(tensor: Tensor) -> Tensor:
    return tensor.detach().cpu().requires_grad_(tensor.requires_grad)


def _is_trained(value: Any) -> bool:
    return isinstance(value, Tensor) and value.requires_grad


def _direction(output: Tensor) -> Tensor:
    """A fixed random gradient. With all ones, a softmax or a norm would pass back only noise."""
    noise = torch.randn(output.shape, generator=torch.Generator().manual_seed(0))
    return noise.to(output.device, output.dtype)
