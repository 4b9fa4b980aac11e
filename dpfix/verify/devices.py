"""Two real GPUs, and the interface that the simulated ones share with them."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode, _get_current_function_mode_stack
from torch.utils._pytree import tree_map_only

from dpfix.verify.objects import tensors_in

CPU = torch.device("cpu")


class DeviceMismatch(RuntimeError):
    """An operation met tensors on devices that it cannot combine."""

    def __init__(self, operation: str, operands: Sequence[tuple[Tensor, torch.device]]) -> None:
        self.operands = operands
        found = " and ".join(sorted({str(device) for _, device in operands}))
        super().__init__(f"`{operation.strip('_')}` got tensors on {found}")


class Watcher(Protocol):
    """Is told of the operations in one thread, which then go on past a mismatch."""

    device: torch.device

    def note_mismatch(self, error: DeviceMismatch) -> None: ...

    def note_result(self, name: str, args: Any, kwargs: Any, result: Any) -> None: ...


class _ThreadState(threading.local):
    watcher: Watcher | None = None
    current = 0
    is_lenient = False


class Devices(TorchFunctionMode):
    """While active in a thread, keeps the operands of an operation that mixes devices."""

    kind = "GPU"

    def __init__(self, ids: Sequence[int] = (0, 1)) -> None:
        super().__init__()
        self.ids, self.thread = list(ids), _ThreadState()

    def __str__(self) -> str:
        names = ", ".join(f"cuda:{i} ({torch.cuda.get_device_name(i)})" for i in self.ids)
        return f"real nn.DataParallel with {names}"

    @contextmanager
    def installed(self) -> Iterator[None]:
        with self, torch.cuda.device(self.ids[0]):
            yield

    def active(self) -> AbstractContextManager[object]:
        """Switch this on in the calling thread, unless it is on already."""
        stack = _get_current_function_mode_stack()  # type: ignore[no-untyped-call]
        return nullcontext() if self in stack else self

    @contextmanager
    def watched(self, watcher: Watcher | None) -> Iterator[None]:
        before, self.thread.watcher = self.thread.watcher, watcher
        try:
            yield
        finally:
            self.thread.watcher = before

    def device_of(self, tensor: Tensor) -> torch.device:
        """For a watcher, which is called while this is switched off."""
        return tensor.device

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        watcher, kwargs = self.thread.watcher, kwargs or {}
        if not watcher:
            return self.run(func, args, kwargs)
        try:
            result = self.run(func, args, kwargs)
        except DeviceMismatch as error:
            watcher.note_mismatch(error)
            return self.run_on(watcher.device, func, args, kwargs)
        watcher.note_result(getattr(func, "__name__", ""), args, kwargs, result)
        return result

    def run(self, func: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        try:
            return func(*args, **kwargs)
        except RuntimeError as error:
            operands = [(tensor, tensor.device) for tensor in tensors_in((args, kwargs))]
            if len({device for tensor, device in operands if tensor.dim() or tensor.is_cuda}) > 1:
                raise DeviceMismatch(func.__name__, operands) from error
            raise

    def run_on(self, device: torch.device, func: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        """Run an operation as if all its operands were on one device."""
        args, kwargs = tree_map_only(Tensor, lambda tensor: tensor.to(device), (args, kwargs))
        return func(*args, **kwargs)
