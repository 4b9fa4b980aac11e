"""Two real GPUs, and the interface that the simulated ones share with them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from dpfix.verify.objects import tensors_in

CPU = torch.device("cpu")


class DeviceMismatch(RuntimeError):
    """An operation met tensors on devices that it cannot combine."""

    def __init__(self, operation: str, operands: Sequence[tuple[Tensor, torch.device]]) -> None:
        self.operands = operands
        found = " and ".join(sorted({str(device) for _, device in operands}))
        super().__init__(f"`{operation.strip('_')}` got tensors on {found}")


class Devices(TorchFunctionMode):
    """While active in a thread, keeps the operands of an operation that mixes devices."""

    kind = "GPU"

    def __init__(self, ids: Sequence[int] = (0, 1)) -> None:
        super().__init__()
        self.ids = list(ids)

    def __str__(self) -> str:
        names = ", ".join(f"cuda:{i} ({torch.cuda.get_device_name(i)})" for i in self.ids)
        return f"real nn.DataParallel with {names}"

    @contextmanager
    def installed(self) -> Iterator[None]:
        with self, torch.cuda.device(self.ids[0]):
            yield

    def data_parallel(self, model: nn.Module) -> nn.DataParallel[nn.Module]:
        return nn.DataParallel(model, self.ids)

    def backward(self, outputs: Sequence[Tensor], gradients: Sequence[Tensor]) -> None:
        torch.autograd.backward(outputs, gradients, retain_graph=True)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        try:
            return func(*args, **kwargs or {})
        except RuntimeError as error:
            operands = [(tensor, tensor.device) for tensor in tensors_in((args, kwargs))]
            if len({device for tensor, device in operands if tensor.dim() or tensor.is_cuda}) > 1:
                raise DeviceMismatch(func.__name__, operands) from error
            raise
