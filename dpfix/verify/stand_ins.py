"""What the simulation puts in place of the parts of torch that need a real GPU.

PyTorch's own `replicate`, `scatter` and `gather` run; only their copies between devices are ours.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial, partialmethod
from importlib import import_module
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

import torch
from torch import Tensor, nn

from dpfix.verify.placement import place
from dpfix.verify.sites import package_of

if TYPE_CHECKING:
    from dpfix.verify.simulation import SimulatedDevices

_TENSOR_TYPES = ("BFloat16", "Bool", "Byte", "Char", "Double", "Float", "Half", "Int", "Long")

# An old card, so that code which picks its kernels by these picks the plain ones.
_PROPERTIES = SimpleNamespace(
    name="simulated GPU",
    major=7,
    minor=0,
    total_memory=16 << 30,
    multi_processor_count=80,
    memory_clock_rate=877_000,
    memory_bus_width=4096,
    warp_size=32,
)


class DataParallel(nn.DataParallel[nn.Module]):
    def __init__(self, module: nn.Module, devices: "SimulatedDevices") -> None:
        nn.Module.__init__(self)
        self.module, self.devices, self.dim = module, devices, 0
        self.device_ids, self.output_device = list(devices.ids), devices.ids[0]
        self.src_device_obj = torch.device("cuda", devices.ids[0])

    def parallel_apply(self, replicas: Sequence[Any], inputs: Sequence[Any], kwargs: Any) -> Any:
        is_recording = torch.is_grad_enabled()

        def run(index: int) -> Any:
            with self.devices.current(index), torch.set_grad_enabled(is_recording):
                return replicas[index](*inputs[index], **kwargs[index])

        with ThreadPoolExecutor(len(replicas)) as pool:
            return list(pool.map(run, range(len(replicas))))


@contextmanager
def installed(devices: "SimulatedDevices") -> Iterator[None]:
    scatter_gather = import_module("torch.nn.parallel.scatter_gather")
    restore = partial(_restore_storage, devices, torch.serialization.default_restore_location)
    replacements: list[tuple[Any, str, Any]] = [
        (import_module("torch.nn.parallel.replicate"), "_broadcast_coalesced_reshape", _broadcast),
        (scatter_gather, "Scatter", SimpleNamespace(apply=_scatter)),
        (scatter_gather, "Gather", SimpleNamespace(apply=_gather)),
        (torch.backends.cudnn, "is_acceptable", lambda tensor: False),
        (torch.serialization, "default_restore_location", restore),
    ]
    for script in (torch._C.ScriptFunction, torch._C.ScriptMethod):
        call = partialmethod(_call_script, devices, script.__call__)
        replacements.append((script, "__call__", call))
    for name, answer in _cuda_functions(devices).items():
        replacements.append((torch.cuda, name, _outside_torch(getattr(torch.cuda, name), answer)))
    for kind in _TENSOR_TYPES:
        replacements.append((torch.cuda, f"{kind}Tensor", _gpu_tensor_type(f"{kind}Tensor")))
    replacements.append((torch.cuda, "device", _device_context(devices)))
    with ExitStack() as stack:
        for owner, name, replacement in replacements:
            stack.enter_context(patch.object(owner, name, replacement))
        yield


def _broadcast(tensors: Sequence[Tensor], ids: Sequence[int], detach: bool = False) -> Any:
    # As on CUDA, the first device's copies share memory with the originals, and when detached
    # they are the originals.
    copy: Any = Tensor.cuda if detach else _Copy.apply
    with torch.set_grad_enabled(not detach):
        return [[copy(tensor, index) for tensor in tensors] for index in ids]


class _Copy(torch.autograd.Function):
    """Unlike `Tensor.cuda`, this never returns a parameter, and passes sparse gradients back."""

    @staticmethod
    def forward(ctx: Any, tensor: Tensor, index: int) -> Tensor:
        return tensor.detach().cuda(index)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient, None


def _scatter(ids: Sequence[int], sizes: None, dim: int, tensor: Tensor) -> tuple[Tensor, ...]:
    chunks = tensor.chunk(len(ids), dim)
    return tuple(chunk.cuda(index) for chunk, index in zip(chunks, ids, strict=False))


def _gather(target: int, dim: int, *tensors: Tensor) -> Tensor:
    if not all(tensor.is_cuda for tensor in tensors):
        raise AssertionError("Gather function not implemented for CPU tensors")
    return torch.cat([torch.atleast_1d(tensor.cuda(target)) for tensor in tensors], dim)  # type: ignore[no-untyped-call]


def _call_script(
    script: Any, devices: "SimulatedDevices", call: Any, /, *args: Any, **kwargs: Any
) -> Any:
    return devices.call_script(call, script, *args, **kwargs)


def _restore_storage(devices: "SimulatedDevices", restore: Any, storage: Any, location: str) -> Any:
    """Let `torch.load` put a storage on a GPU."""
    if not location.startswith("cuda"):
        return restore(storage, location)
    place(storage, devices.resolve(location))
    return storage


def _cuda_functions(devices: "SimulatedDevices") -> dict[str, Callable[..., Any]]:
    return {
        "is_available": lambda: True,
        "device_count": lambda: len(devices.ids),
        "current_device": lambda: devices.thread.current,
        "set_device": devices.set_current,
        "device_of": lambda tensor: devices.current(tensor.device),
        "synchronize": lambda device=None: None,
        "is_current_stream_capturing": lambda: False,
        "is_bf16_supported": lambda including_emulation=True: True,
        "get_device_properties": lambda device=None: _PROPERTIES,
        "get_device_name": lambda device=None: _PROPERTIES.name,
        "get_device_capability": lambda device=None: (_PROPERTIES.major, _PROPERTIES.minor),
    }


def _outside_torch(real: Callable[..., Any], pretend: Callable[..., Any]) -> Callable[..., Any]:
    """Torch gets the true answer, since it would act on the other by starting CUDA."""

    def answer(*args: Any, **kwargs: Any) -> Any:
        # A module imported during the simulation may keep this function for good.
        is_active = getattr(torch.cuda, real.__name__) is answer
        is_pretending = is_active and package_of(sys._getframe(1)) != "torch"
        return (pretend if is_pretending else real)(*args, **kwargs)

    return answer


def _device_context(devices: "SimulatedDevices") -> type:
    class device(ExitStack):
        def __init__(self, device: Any) -> None:
            super().__init__()
            self.device = device

        def __enter__(self) -> Any:
            self.enter_context(devices.current(self.device))

    return device


def _gpu_tensor_type(name: str) -> type:
    def create(cls: type, *args: Any, device: Any = None) -> Any:
        return getattr(torch, name)(*args).cuda(device)

    return type(name, (), {"__new__": create, "__module__": "torch.cuda"})
