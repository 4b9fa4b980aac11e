"""Devices in the backward pass.

Torch's own gradients are made where no tag reaches, so nothing is checked among them. A custom
Function gets its gradients on the devices of its outputs, and is held to CUDA's rules.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import BackwardCFunction, Function
from torch.nn.parallel._functions import Broadcast
from torch.overrides import _get_current_function_mode_stack

from dpfix.verify.placement import copy_to, device_of
from dpfix.verify.pretending import Pretending, Replacement


def replacements(devices: Pretending) -> Iterator[Replacement]:
    run_backward: Callable[..., Any] = vars(torch.autograd)["_engine_run_backward"]
    forward, backward = vars(Function)["apply"].__func__, vars(BackwardCFunction)["apply"]

    def run_engine(*args: Any, **kwargs: Any) -> Any:
        # The mode is off while it handles `backward()`, but checkpointed code needs it.
        with devices.active(), devices.lenient():
            return run_backward(*args, **kwargs)

    def apply_forward(cls: type, /, *args: Any, **kwargs: Any) -> Any:
        result = forward(cls, *args, **kwargs)
        # Inside an operator, such as a `custom_op`, the results have no devices yet.
        is_outside = devices in _get_current_function_mode_stack()  # type: ignore[no-untyped-call]
        if is_outside and cls is not Broadcast:  # Its gradients are many, and are only added up.
            _note_devices(result if isinstance(result, tuple) else (result,))
        return result

    def apply_backward(node: Any, *gradients: Any) -> Any:
        if not (places := getattr(node, "_dpfix_outputs", None)):
            return backward(node, *gradients)
        with torch._C.DisableTorchFunction():
            placed = [
                copy_to(each, device) if isinstance(each, Tensor) and device else each
                for each, device in zip(gradients, places, strict=False)
            ]
        with (
            devices.current(next(filter(None, places))),
            devices.lenient(not devices.checks_backward),
        ):
            return backward(node, *placed)

    yield torch.autograd, "_engine_run_backward", run_engine
    yield Function, "apply", classmethod(apply_forward)
    yield BackwardCFunction, "apply", apply_backward


def _note_devices(outputs: tuple[Any, ...]) -> None:
    with torch._C.DisableTorchFunction():
        places = [device_of(each) if isinstance(each, Tensor) else None for each in outputs]
        for each in outputs:
            if isinstance(each, Tensor) and isinstance(each.grad_fn, BackwardCFunction):
                vars(each.grad_fn).setdefault("_dpfix_outputs", places)
