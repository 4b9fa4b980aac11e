"""The pretend device of each tensor, and CUDA's rules on which devices an operation may mix."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from dpfix.verify.devices import CPU, DeviceMismatch
from dpfix.verify.objects import tensors_in

# The result goes where the first operand is, and the others may be anywhere.
_FOLLOW_FIRST = {
    *("copy_", "__set__", "_has_compatible_shallow_copy_type", "is_set_to", "result_type"),
    *("expand_as", "view_as", "reshape_as", "resize_as_", "is_same_size", "__deepcopy__"),
    *("expand", "view", "reshape", "repeat", "narrow", "split", "tensor_split", "pad"),
    *("new_empty", "new_full", "new_ones", "new_tensor", "new_zeros", "full_like", "fill_"),
    *("interpolate", "ctc_loss", "grad", "backward", "_pad_packed_sequence"),
}
_RECURRENT = {"lstm", "gru", "rnn_tanh", "rnn_relu"}
_INDEXING = {"__getitem__", "__setitem__", "index_put", "index_put_"}
_IN_PLACE_OPERATORS = {"__iand__", "__ior__", "__ixor__", "__idiv__", "__ipow__", "__imod__"}


def memory_of(tensor: Tensor) -> Any:
    """What a tensor shares with its views: its storage, or itself if it has none."""
    while torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        tensor = torch._C._functorch.get_unwrapped(tensor)
    try:
        return tensor.untyped_storage()
    except (RuntimeError, ValueError):
        return tensor


def device_of(tensor: Tensor) -> torch.device:
    """Only for use inside the simulation's handler, where `tensor.device` is the real one."""
    return getattr(memory_of(tensor), "_dpfix_device", None) or tensor.device


def place(memory: Any, device: torch.device) -> None:
    if device.type == "cuda":
        memory._dpfix_device = device


def copy_to(tensor: Tensor, device: torch.device) -> Tensor:
    copy = tensor.to(copy=True)
    place(memory_of(copy), device)
    return copy


def result_device(name: str, args: Sequence[Any], operands: Sequence[Tensor]) -> torch.device:
    """Where CUDA puts the result of an operation. Raises where CUDA would."""
    if name in _FOLLOW_FIRST or len(operands) == 1:
        return device_of(operands[0])
    if name in _INDEXING:
        return _indexing_device(name, args)
    if name == "_pack_padded_sequence":
        if device_of(operands[1]) != CPU:
            raise RuntimeError("'lengths' argument should be a 1D CPU int64 tensor")
        return device_of(operands[0])
    if name in _RECURRENT:  # The only integers are a packed sequence's batch sizes.
        operands = [tensor for tensor in operands if tensor.dtype != torch.int64]
    if name == "stack":
        return _common_device(name, operands)
    written = operands[:1] if is_in_place(name) else []
    return _common_device(name, [*written, *(t for t in operands if not _is_host_scalar(t))])


def is_in_place(name: str) -> bool:
    return name in _IN_PLACE_OPERATORS or (name.endswith("_") and not name.endswith("__"))


def _is_host_scalar(tensor: Tensor) -> bool:
    return device_of(tensor) == CPU and tensor.dim() == 0


def _common_device(name: str, operands: Sequence[Tensor]) -> torch.device:
    devices = [device_of(tensor) for tensor in operands]
    if len(set(devices)) > 1:
        raise DeviceMismatch(name, list(zip(operands, devices, strict=True)))
    return devices[0] if devices else CPU


def _indexing_device(name: str, args: Sequence[Any]) -> torch.device:
    # An integer of no dimensions is read as a number, and a store without index tensors is a copy.
    indices = [t for t in tensors_in(args[1:2]) if t.dim() or t.dtype == torch.bool]
    stored = [t for t in tensors_in(args[2:3]) if indices and t.dim()]
    return _common_device(name, [args[0], *(t for t in indices if device_of(t) != CPU), *stored])
