"""Callers for models whose own inputs or outputs DataParallel cannot split or gather."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves


def tensors(value: object) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, Tensor)]


class Calling(nn.Module):
    """Runs `call(model, *args)`."""

    def __init__(self, model: nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self.model = model
        self.call = call

    def forward(self, *args: Any) -> Any:
        return self.call(self.model, *args)


class Scaled(nn.Module):
    """Gives a model without weights one, so that there is a gradient to compare."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model
        self.gain = nn.Parameter(torch.ones(()))

    def forward(self, *args: Any) -> list[Tensor]:
        return [output * self.gain for output in batch_outputs(self.model, *args)]


def batch_outputs(model: nn.Module, *args: Any) -> list[Tensor]:
    """Keep the outputs that have a row for each sample."""
    size = len(tensors(args)[0])
    return [output for output in tensors(model(*args)) if output.dim() and len(output) == size]


def each_sample(model: nn.Module, *args: Tensor) -> list[Tensor]:
    """For a loss that averages over the batch, or draws noise."""
    rows = []
    for sample in zip(*(arg.split(1) for arg in args), strict=True):
        torch.manual_seed(0)
        np.random.seed(0)
        rows.append(tensors(model(*sample)))
    return [torch.stack(column) for column in zip(*rows, strict=True)]
