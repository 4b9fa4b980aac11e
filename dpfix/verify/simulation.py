"""Two pretend GPUs. Tensors stay in host memory, and each storage is tagged with its device."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial, partialmethod
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor
from torch.utils import checkpoint
from torch.utils._device import _device_constructors

from dpfix.verify import pretend_autograd, pretend_cuda, pretend_parallel
from dpfix.verify.devices import CPU, DeviceMismatch
from dpfix.verify.objects import tensors_in
from dpfix.verify.placement import copy_to, device_of, memory_of, place, result_device
from dpfix.verify.pretending import Pretending

_QUERIES: dict[str, Callable[[torch.device], object]] = {
    "device": lambda device: device,
    "is_cuda": lambda device: device.type == "cuda",
    "is_cpu": lambda device: device.type == "cpu",
    "get_device": lambda device: device.index if device.type == "cuda" else -1,
}
_MOVES = {"to", "cuda", "cpu", "type", "type_as"}
_CONVERSIONS = {"tensor", "as_tensor", "asarray"}
_HOST_LENGTHS = {"_pack_padded_sequence", "_pad_packed_sequence"}


class SimulatedDevices(Pretending):
    """While active in a thread, tensors report, change and check their pretend devices."""

    kind = "simulated GPU"

    def __str__(self) -> str:
        return "two simulated GPUs"

    @contextmanager
    def installed(self) -> Iterator[None]:
        parts = (pretend_cuda, pretend_parallel, pretend_autograd)
        replacements = [each for part in parts for each in part.replacements(self)]
        for script in (torch._C.ScriptFunction, torch._C.ScriptMethod):
            call = partialmethod(_call_script, self, script.__call__)
            replacements.append((script, "__call__", call))
        with ExitStack() as stack:
            for owner, name, replacement in replacements:
                stack.enter_context(patch.object(owner, name, replacement))
            stack.enter_context(self)
            yield

    def device_of(self, tensor: Tensor) -> torch.device:
        return device_of(tensor)

    def run_on(self, device: torch.device, func: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        with self.current(device), self.lenient():
            return self.run(func, args, kwargs)

    def run(self, func: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        name = getattr(func, "__name__", "")
        if name == "__get__":
            name = getattr(func.__self__, "__name__", name)  # type: ignore[attr-defined]
        if name in ("device", "_parse_to") and len(args) and type(args[0]) is int:
            return func(self.resolve(args[0]), *args[1:], **kwargs)
        if args and isinstance(args[0], Tensor):
            # Checkpointing compares a device read inside an operation with one read outside.
            if name in _QUERIES and sys._getframe(2).f_globals is not vars(checkpoint):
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
                if not self.thread.is_lenient:
                    raise
                device = self.resolve("cuda")
        elif self.default is not None and func in _device_constructors():
            device = self.resolve(self.default)
        if kwargs.get("pin_memory"):
            kwargs = {**kwargs, "pin_memory": False}
        result = func(*args, **kwargs)
        if name in _CONVERSIONS and (operands or device != CPU):
            # These may share memory with their argument, which must stay where it is.
            source = device_of(args[0]) if args and isinstance(args[0], Tensor) else None
            return result if device_of(result) == source == device else copy_to(result, device)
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
            return result if device == source else copy_to(result, device)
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


def _call_script(
    script: Any, devices: SimulatedDevices, call: Any, /, *args: Any, **kwargs: Any
) -> Any:
    return devices.call_script(call, script, *args, **kwargs)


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
