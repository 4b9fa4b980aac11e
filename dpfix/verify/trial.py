"""One model and one batch, run on a single device or on replicas from the same starting state."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel.scatter_gather import scatter_kwargs
from torch.utils._pytree import tree_map_only

from dpfix.verify import randomness
from dpfix.verify.devices import Devices
from dpfix.verify.objects import SCALARS, slots, tensors_in, walk
from dpfix.verify.replicas import Call, Replica, run_replicas
from dpfix.verify.results import CannotVerify
from dpfix.verify.sites import summary
from dpfix.verify.snapshot import Changes, Snapshot


@dataclass(frozen=True)
class Outcome:
    outputs: list[dict[str, Any]]
    """For each chunk, the tensors and scalars in the output, by path."""
    gradients: dict[str, Tensor]
    changes: list[Changes]
    """What changed on the original: after each chunk alone, or once after all the replicas."""


class Trial:
    """Expects a model that is on the first device and in the mode to be tried."""

    def __init__(self, devices: Devices, model: nn.Module, call: Call) -> None:
        self.devices, self.model = devices, model
        # From the host, every chunk is a fresh copy, which forward is free to write into.
        self.call = Call(*tree_map_only(Tensor, _on_host, tuple(call)))
        self.start = Snapshot(model, call)
        self._weights = {
            id(slot.value): slot
            for slot in reversed(list(slots(model)))
            if isinstance(slot.value, Tensor) and slot.value.is_leaf and slot.value.requires_grad
        }

    def chunks(self, count: int = 2) -> list[Call]:
        """The batch as DataParallel splits it, but all on the first device."""
        try:
            args, kwargs = scatter_kwargs(*self.call, self.devices.ids[:1] * count)
        except Exception as error:
            raise CannotVerify(f"DataParallel cannot split the inputs: {summary(error)}") from error
        if len(args) < count or not any(True for _ in tensors_in(self.call)):
            raise CannotVerify(
                "the inputs do not split in two: DataParallel needs tensors, alone or in tuples, "
                "lists and dicts, with a batch of at least 2 in their first dimension"
            )
        return [Call(*chunk) for chunk in zip(args, kwargs, strict=False)]

    def forward(self, chunk: int, seed: int = 0, *, of: int = 2) -> Any:
        """Call the original on one chunk, from whatever state it is in."""
        args, kwargs = self.chunks(of)[chunk]
        randomness.seed(seed)
        return self.model(*args, **kwargs)

    def on_one_device(self) -> Outcome:
        outputs, changes = [], []
        gradients: dict[str, Tensor] = {}
        for chunk in range(2):
            self.start.restore()
            output = self.forward(chunk)
            outputs.append(flatten(output))
            changes.append(self.start.changes())
            for name, gradient in self._gradients([output]).items():
                gradients[name] = gradients[name] + gradient if chunk else gradient
        return Outcome(outputs, gradients, changes)

    def on_replicas(self) -> tuple[list[Replica], Exception | None]:
        self.start.restore()
        return run_replicas(self.devices, self.model, self.call, seed=0)

    def outcome_of(self, replicas: Sequence[Replica]) -> Outcome:
        outputs = [replica.output for replica in replicas]
        flat, changes = [flatten(output) for output in outputs], self.start.changes()
        return Outcome(flat, self._gradients(outputs), [changes])

    def runs_on_whole_batch(self) -> bool:
        self.start.restore()
        with suppress(Exception):
            self._gradients([self.forward(0, of=1)])
            return True
        return False

    def _gradients(self, outputs: Iterable[Any]) -> dict[str, Tensor]:
        if not torch.is_grad_enabled():
            return {}
        roots = [t for output in outputs for t in _leaves(output).values() if _is_trained(t)]
        if roots:
            self.devices.backward(roots, [_direction(root) for root in roots])
        # DataParallel gives zeros to weights that the output does not depend on.
        return {
            f"the gradient of `{slot.path}`": (
                torch.zeros_like(slot.value) if slot.value.grad is None else slot.value.grad
            )
            .to_dense()
            .cpu()
            for slot in reversed(self._weights.values())
        }


def flatten(output: Any) -> dict[str, Any]:
    """Copies of the tensors and scalars in an output, by path."""
    return {
        f"`{path}`": value.detach().clone() if isinstance(value, Tensor) else value
        for path, value in _leaves(output).items()
    }


def _leaves(output: Any) -> dict[str, Any]:
    found = walk([("output", output)])
    return {slot.path: slot.value for slot in found if isinstance(slot.value, (Tensor, *SCALARS))}


def _on_host(tensor: Tensor) -> Tensor:
    return tensor.detach().cpu().requires_grad_(tensor.requires_grad)


def _is_trained(value: Any) -> bool:
    return isinstance(value, Tensor) and value.requires_grad


def _direction(output: Tensor) -> Tensor:
    """A fixed random gradient. With all ones, a softmax or a norm would pass back only noise."""
    noise = torch.randn(output.shape, generator=torch.Generator().manual_seed(0))
    return noise.to(output.device, output.dtype)
