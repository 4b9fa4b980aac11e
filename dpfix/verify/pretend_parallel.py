"""What the simulation puts under `nn.DataParallel`: the copies between GPUs, and the threads.

The wrapper, `replicate`, and the `Broadcast`, `Scatter` and `Gather` Functions are torch's own.
"""

import threading
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import torch
from torch import Tensor
from torch.nn.parallel import comm

from dpfix.verify.devices import CPU
from dpfix.verify.placement import copy_to, device_of, memory_of, place
from dpfix.verify.pretending import Pretending, Replacement


def replacements(devices: Pretending) -> Iterator[Replacement]:
    wrapper = import_module("torch.nn.parallel.data_parallel")
    yield wrapper, "_get_available_device_type", lambda: "cuda"
    yield wrapper, "_get_all_device_indices", lambda: list(devices.ids)
    yield wrapper, "_check_balance", partial(_check_exist, devices)
    yield torch._utils, "_get_current_device_index", lambda: devices.thread.current
    for owner in (wrapper, torch.nn.parallel, import_module("torch.nn.parallel.parallel_apply")):
        yield owner, "parallel_apply", partial(_parallel_apply, devices)
    for function in (_broadcast_coalesced, _reduce_add_coalesced, _scatter, _gather):
        for owner in (comm, import_module("torch.cuda.comm")):
            yield owner, function.__name__[1:], partial(function, devices)
    start = threading.Thread.start
    yield threading.Thread, "start", lambda thread: start(_with_devices(devices, thread))


def _check_exist(devices: Pretending, ids: Sequence[int]) -> None:
    if not set(ids) <= set(devices.ids):
        raise AssertionError(f"Invalid device id: there are two simulated GPUs, not {list(ids)}")


def _with_devices(devices: Pretending, thread: threading.Thread) -> threading.Thread:
    """A mode belongs to one thread, but the GPUs are there for all."""
    run = thread.run

    def run_with_devices() -> None:
        del thread.run
        with devices.active():
            run()

    thread.run = run_with_devices  # type: ignore[method-assign]
    return thread


def _parallel_apply(
    pretending: Pretending,
    modules: Sequence[Any],
    inputs: Sequence[Any],
    kwargs_tup: Sequence[dict[str, Any]] | None = None,
    devices: Sequence[Any] | None = None,
) -> list[Any]:
    is_recording, outputs = torch.is_grad_enabled(), dict[int, Any]()
    errors: dict[int, BaseException] = {}

    def run(index: int) -> None:
        device = pretending.resolve(devices[index] if devices else index)
        given = inputs[index] if isinstance(inputs[index], list | tuple) else (inputs[index],)
        torch.set_grad_enabled(is_recording)
        with pretending.current(device), pretending.watched(pretending.watch_replica(device)):
            try:
                outputs[index] = modules[index](*given, **(kwargs_tup[index] if kwargs_tup else {}))
            except BaseException as error:
                errors[index] = error

    threads = [threading.Thread(target=run, args=(i,), daemon=True) for i in range(len(modules))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[min(errors)]
    return [outputs[index] for index in range(len(modules))]


def _real(tensor: Tensor) -> Tensor:
    """The Functions above expect complex numbers to come back as pairs."""
    return torch.view_as_real(tensor) if tensor.is_complex() else tensor


def _broadcast_coalesced(
    pretending: Pretending, tensors: Sequence[Tensor], devices: Sequence[Any], buffer_size: int = 0
) -> list[list[Tensor]]:
    """As on CUDA, the first device gets the tensors themselves."""
    first, *others = map(pretending.resolve, devices)
    with torch._C.DisableTorchFunction():
        given = list(map(_real, tensors))
        if any(device_of(tensor) != first for tensor in given):
            raise RuntimeError("all tensors must be on devices[0]")
        return [given, *([copy_to(tensor.detach(), each) for tensor in given] for each in others)]


def _reduce_add_coalesced(
    devices: Pretending, inputs: Sequence[Sequence[Tensor]], destination: Any = None
) -> tuple[Tensor, ...]:
    device = devices.resolve("cuda" if destination is None else destination)
    with torch._C.DisableTorchFunction():
        sums = tuple(map(_sum, zip(*inputs, strict=True)))
        for total in sums:
            place(memory_of(total), device)
    return sums


def _sum(terms: Sequence[Tensor]) -> Tensor:
    first, *others = sorted(terms, key=lambda term: term.is_sparse)  # Dense takes sparse.
    return sum(others, first) if others else first.clone()


def _scatter(
    pretending: Pretending,
    tensor: Tensor,
    devices: Sequence[Any],
    chunk_sizes: Sequence[int] | None = None,
    dim: int = 0,
    streams: object = None,
) -> tuple[Tensor, ...]:
    tensor = _real(tensor)
    sizes: Any = chunk_sizes
    chunks = tensor.split(sizes, dim) if sizes else tensor.chunk(len(devices), dim)  # type: ignore[no-untyped-call]
    return tuple(chunk.cuda(device) for chunk, device in zip(chunks, devices, strict=False))


def _gather(
    devices: Pretending, tensors: Sequence[Tensor], dim: int = 0, destination: Any = None
) -> Tensor:
    device = CPU if destination == -1 else "cuda" if destination is None else destination
    return torch.cat([_real(tensor).to(devices.resolve(device)) for tensor in tensors], dim)
