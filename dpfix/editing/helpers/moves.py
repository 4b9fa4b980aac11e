from typing import Any

import torch


def _beside(value: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    """A tensor on the GPU of another. Anything else stays as it is."""
    if isinstance(value, torch.Tensor) and isinstance(other, torch.Tensor):
        if other.is_cuda and (value.is_cuda or value.dim() > 0):
            return value.to(other.device)
    return value


def _all_beside(values: Any, other: torch.Tensor) -> Any:
    """A list or tuple with its tensors on the GPU of another."""
    if type(values) in (list, tuple):
        return type(values)(_beside(value, other) for value in values)
    return values
