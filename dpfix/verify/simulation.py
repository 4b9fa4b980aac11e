"""Two pretend GPUs. Tensors stay in host memory, and each storage is tagged with its device."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils import checkpoint
from torch.utils._device import _device_constructors

from dpfix.verify import stand_ins
from dpfix.verify.devices import CPU, DeviceMismatch, Devices
from dpfix.verify.objects import tensors_in
from dpfix.verify.placement import device_of, memory_of, place, result_device

_QUERIES: dict[str, Callable[[torch.device], object]] = {
    "device": lambda device: device,
    "is_cuda": lambda device: device.type == "cuda",
    "is_cpu": lambda device: device.type == "cpu",
    "get_device": lambda device: device.index if device.type == "cuda" else -1,
}
_MOVES = {"to", "cuda", "cpu", "type", "type_as"}
_CONVERSIONS = {"tensor", "as_tensor", "asarray"}
_HOST_LENGTHS = {"_pack_padded_sequence", "_pad_packed_sequence"}


class _ThreadState(threading.local):
    current = 0
    in_backward = False


class SimulatedDevices(Devices):
    """While active in a thread, tensors report, change and check their pretend devices."""

    kind = "simulated GPU"

    def __init__(self) -> None:
        super().__init__()
        self.thread = _ThreadState()

    def __str__(self) -> str:
        return "two simulated GPUs"

    @contextmanager
    def installed(self) -> Iterator[None]:
        with stand_ins.installed(self), self:
            yield

    def data_parallel(self, model: nn.Module) -> nn.DataParallel[nn.Module]:
        return stand_ins.DataParallel(model, self)

    def backward(self, outputs: Sequence[Tensor], gradients: Sequence[Tensor]) -> None:
        # Through `torch.autograd.backward`, checkpointed code would rerun with this mode off.
        self.thread.in_backward = True
        try:
            torch.autograd.Variable._execution_engine.run_backward(
                tuple(outputs), tuple(gradients), True, False, (), True, True
            )
        finally:
            self.thread.in_backward = False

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

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        name = getattr(func, "__name__", "")
        if name == "__get__":
            name = getattr(func.__self__, "__name__", name)  # type: ignore[attr-defined]
        if name in ("device", "_parse_to") and len(args) and type(args[0]) is int:
            return func(self.resolve(args[0]), *args[1:], **kwargs)
        if args and isinstance(args[0], Tensor):
            # Checkpointing compares a device read inside an operation with one read outside.
            if name in _QUERIES and sys._getframe(1).f_globals is not vars(checkpoint):
                return _QUERIES[name](device_of(args[0]))
            if name in _MOVES:
                return self._move(name, *args, **kwargs)
            if name == "pin_memory":
                return args[0]
            if name in ("numpy", "__array__") and device_of(args[0]).type == "cuda":
                raise TypeError("can't convert a GPU tensor to numpy. Use Tensor.cpu() first.")
            if name == "histc" and not args[0].is_floating_point():  # Only CUDA counts integers.
                func = partial(_through_double, func)
        if name == "_parse_to":
            return func(*args, **kwargs)
        return self._compute(func, name, args, kwargs)

    def _compute(self, func: Callable[..., Any], name: str, args: Any, kwargs: Any) -> Any:
        operands = list(tensors_in((args, kwargs)))
        device = CPU
        if kwargs.get("device") is not None:
            device = self.resolve(kwargs["device"])
            kwargs = {**kwargs, "device": CPU if device.type == "cuda" else device}
        elif name in _CONVERSIONS and args and isinstance(args[0], Tensor):
            device = device_of(args[0])
        elif operands and func not in _device_constructors():
            try:
                device = result_device(name, args, operands)
            except DeviceMismatch:
                if not self.thread.in_backward:  # Gradients are made where no tag reaches.
                    raise
        if kwargs.get("pin_memory"):
            kwargs = {**kwargs, "pin_memory": False}
        result = func(*args, **kwargs)
        if name in _CONVERSIONS and (operands or device != CPU):
            # These may share memory with their argument, which must stay where it is.
            source = device_of(args[0]) if args and isinstance(args[0], Tensor) else None
            return result if device_of(result) == source == device else _copy(result, device)
        place_results(result[0] if name in _HOST_LENGTHS else result, operands, device)
        return result

    def _move(self, name: str, tensor: Tensor, /, *args: Any, **kwargs: Any) -> Any:
        device = source = device_of(tensor)
        given = args[0] if args else kwargs.get("device", kwargs.get("other"))
        if name == "cpu":
            device, result = CPU, tensor.cpu(*args, **kwargs)
        elif name == "cuda":
            device, result = self.resolve("cuda" if given is None else given), tensor.cpu()
        elif name == "type":
            kind = kwargs.get("dtype", given)
            if kind is None:
                is_gpu = source.type == "cuda"
                return tensor.type().replace("torch.", "torch.cuda.") if is_gpu else tensor.type()
            if not isinstance(kind, torch.dtype):
                kind = kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__name__}"
                gpu = source if source.type == "cuda" else self.resolve("cuda")
                device, kind = gpu if ".cuda." in kind else CPU, kind.replace(".cuda.", ".")
            result = tensor.type(kind)
        elif isinstance(given, Tensor):
            device, result = device_of(given), getattr(tensor, name)(*args, **kwargs)
        elif isinstance(given, str | int | torch.device):
            device = self.resolve(given)
            kwargs.pop("device", None)
            result = tensor.to(CPU if device.type == "cuda" else device, *args[1:], **kwargs)
        else:
            result = tensor.to(*args, **kwargs)
        if memory_of(result) is memory_of(tensor):
            return result if device == source else _copy(result, device)
        place(memory_of(result), device)
        return result

    def call_script(self, call: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Run TorchScript, whose operations no mode sees, as if it were one unchecked operation."""
        with torch._C.DisableTorchFunction():
            result = call(*args, **kwargs)
            operands = list(tensors_in((args, kwargs)))
            gpus = (device for device in map(device_of, operands) if device != CPU)
            place_results(result, operands, next(gpus, CPU))
        return result


def place_results(result: object, operands: Sequence[Tensor], device: torch.device) -> None:
    """Tag the memory that an operation allocated. A view stays where its base is."""
    if device.type == "cuda":
        for tensor in tensors_in(result):
            memory = memory_of(tensor)
            if not any(memory is memory_of(operand) for operand in operands):
                place(memory, device)


def _through_double(
    func: Callable[..., Tensor], tensor: Tensor, /, *args: Any, **kwargs: Any
) -> Tensor:
    return func(tensor.double(), *args, **kwargs).to(tensor.dtype)


def _copy(tensor: Tensor, device: torch.device) -> Tensor:
    copy = tensor.to(copy=True)
    place(memory_of(copy), device)
    return copy
