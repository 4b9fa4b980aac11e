"""What the simulation puts in place of `torch.cuda`, and of what else in torch needs a GPU."""

import sys
import time
from abc import ABCMeta
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import torch

from dpfix.verify.placement import place
from dpfix.verify.pretending import Pretending, Replacement
from dpfix.verify.sites import package_of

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
_DO_NOTHING = (
    "init synchronize empty_cache ipc_collect set_stream set_rng_state set_rng_state_all "
    "reset_peak_memory_stats reset_max_memory_allocated reset_max_memory_cached "
    "set_per_process_memory_fraction"
)
_COUNT_BYTES = "memory_allocated memory_reserved memory_cached"


def replacements(devices: Pretending) -> Iterator[Replacement]:
    restore = partial(_restore_storage, devices, torch.serialization.default_restore_location)
    yield torch.serialization, "default_restore_location", restore
    yield torch.backends.cudnn, "is_acceptable", lambda tensor: False
    for name, answer in _cuda_functions(devices).items():
        if hasattr(torch.cuda, name):
            yield torch.cuda, name, _outside_torch(torch.cuda, name, answer)
    for name, answer in _accelerator_functions(devices).items():
        if hasattr(getattr(torch, "accelerator", None), name):
            yield torch.accelerator, name, _outside_torch(torch.accelerator, name, answer)
    yield torch.Tensor, "record_stream", lambda tensor, stream: None
    yield torch, "Generator", _GeneratorType("Generator", (), {"__module__": "torch"})
    for name in ("range_push", "range_pop", "mark"):
        yield torch.cuda.nvtx, name, lambda *args: None
    yield torch, "version", _Version(torch.version)
    for kind in _TENSOR_TYPES:
        yield (
            torch.cuda,
            f"{kind}Tensor",
            _GpuTensorType(f"{kind}Tensor", (), {"__module__": "torch.cuda"}),
        )
    yield torch.cuda, "device", _device_context(devices)
    for name, stand_in in {"Stream": _Stream, "Event": _Event}.items():
        for base in getattr(torch.cuda, name).__mro__:
            if isinstance(base, ABCMeta):  # PyTorch 2.4 asserts this when it loads its compiler.
                base.register(stand_in)
        yield torch.cuda, name, stand_in
    yield (
        torch,
        "set_default_tensor_type",
        partial(_set_type, devices, torch.set_default_tensor_type),
    )
    yield torch, "set_default_device", partial(_set_device, devices, torch.set_default_device)


def saving_devices() -> AbstractContextManager[object]:
    """Let `torch.save` record each tensor's device, in files that will be thrown away."""
    real = torch.serialization.location_tag

    def tag(storage: Any) -> str:
        return str(getattr(storage, "_dpfix_device", None) or real(storage))

    return patch.object(torch.serialization, "location_tag", tag)


def _restore_storage(devices: Pretending, restore: Any, storage: Any, location: str) -> Any:
    """Let `torch.load` put a storage on a GPU."""
    if not location.startswith("cuda"):
        return restore(storage, location)
    place(storage, devices.resolve(location))
    return storage


def _cuda_functions(devices: Pretending) -> dict[str, Callable[..., Any]]:
    counts = [prefix + name for name in _COUNT_BYTES.split() for prefix in ("", "max_")]
    return {
        **dict.fromkeys(_DO_NOTHING.split(), lambda *args, **kwargs: None),
        **dict.fromkeys(counts, lambda device=None: 0),
        **dict.fromkeys(["current_stream", "default_stream"], _Stream),
        "stream": nullcontext,
        "initial_seed": torch.initial_seed,
        "is_available": lambda: True,
        "device_count": lambda: len(devices.ids),
        "current_device": lambda: devices.thread.current,
        "set_device": devices.set_current,
        "device_of": lambda tensor: devices.current(tensor.device),
        "is_current_stream_capturing": lambda: False,
        "is_bf16_supported": lambda including_emulation=True: True,
        "get_device_properties": lambda device=None: _PROPERTIES,
        "get_device_name": lambda device=None: _PROPERTIES.name,
        "get_device_capability": lambda device=None: (_PROPERTIES.major, _PROPERTIES.minor),
        "get_rng_state": lambda device=None: torch.get_rng_state(),
        "get_rng_state_all": lambda: [torch.get_rng_state() for _ in devices.ids],
        "mem_get_info": lambda device=None: (_PROPERTIES.total_memory,) * 2,
        "memory_stats": lambda device=None: defaultdict(int),
        "memory_summary": lambda device=None, abbreviated=False: _PROPERTIES.name,
    }


def _accelerator_functions(devices: Pretending) -> dict[str, Callable[..., Any]]:
    """Newer code asks for a GPU in these words."""
    cuda = _cuda_functions(devices)
    return {
        **cuda,
        "current_accelerator": lambda check_available=False: torch.device("cuda"),
        "current_device_index": cuda["current_device"],
        "set_device_index": cuda["set_device"],
    }


class _Version:
    """`torch.version`, in which a build without CUDA has none for scripts to parse."""

    def __init__(self, real: object) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        is_pretending = name == "cuda" and package_of(sys._getframe(1)) != "torch"
        value = getattr(self._real, name)
        return "12.0" if value is None and is_pretending else value


def _outside_torch(owner: object, name: str, pretend: Callable[..., Any]) -> Callable[..., Any]:
    """Torch gets the true answer, since it would act on the other by starting CUDA."""
    real = getattr(owner, name)

    def answer(*args: Any, **kwargs: Any) -> Any:
        # A module imported during the simulation may keep this function for good.
        is_active = getattr(owner, name) is answer
        is_pretending = is_active and package_of(sys._getframe(1)) != "torch"
        return (pretend if is_pretending else real)(*args, **kwargs)

    return answer


def _device_context(devices: Pretending) -> type:
    class device(ExitStack):
        def __init__(self, device: Any) -> None:
            super().__init__()
            self.device = device

        def __enter__(self) -> Any:
            self.enter_context(devices.current(self.device))

    return device


class _GpuTensorType(type):
    """`torch.cuda.FloatTensor` and its like, which make tensors and recognise them."""

    def __call__(cls, *args: Any, device: Any = None) -> Any:
        return getattr(torch, cls.__name__)(*args).cuda(device)

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, torch.Tensor) and value.type() == f"torch.cuda.{cls.__name__}"


def _set_type(devices: Pretending, set_type: Callable[[str], None], kind: Any) -> None:
    name = kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__name__}"
    devices.default = "cuda" if ".cuda." in name else None
    set_type(name.replace(".cuda.", "."))


def _set_device(devices: Pretending, set_device: Callable[[Any], None], device: Any) -> None:
    is_gpu = device is not None and devices.resolve(device).type == "cuda"
    devices.default = device if is_gpu else None
    set_device(None if is_gpu else device)


class _GeneratorType(type):
    """`torch.Generator`, which gives one on the host for any device."""

    real = torch.Generator

    def __call__(cls, device: Any = None) -> torch.Generator:
        return cls.real()

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls.real)


class _Event:
    """Everything has happened by the time that it is recorded."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.record()

    def record(self, *args: Any) -> None:
        self._time = time.perf_counter()

    def elapsed_time(self, later: "_Event") -> float:
        return (later._time - self._time) * 1000

    def query(self) -> bool:
        return True

    def synchronize(self, *args: Any) -> None:
        pass

    wait = synchronize


class _Stream(_Event, ExitStack):
    wait_stream = wait_event = _Event.synchronize

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        ExitStack.__init__(self)

    def record_event(self, event: _Event | None = None) -> _Event:
        return event or _Event()
