"""How a model is described."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

BATCH = 4


@dataclass(frozen=True)
class Recipe:
    """`build` may be called several times in a process, and imports what it needs with `load`."""

    build: Callable[[], nn.Module]
    inputs: Callable[[], tuple[Any, ...] | dict[str, Any]]
    """The arguments of a call, by position or by keyword."""


@dataclass(frozen=True)
class Zoo:
    name: str
    """As `name-version` in pins.tsv or model_pins.tsv."""
    recipes: dict[str, Recipe]
    imports: tuple[str, ...] = ()
    """Other zoos that it needs, which dpfix is not applied to."""
    uses_stand_ins: bool = True


def floats(*shape: int) -> Tensor:
    """A batch of samples of this shape."""
    return torch.rand(BATCH, *shape)


def tokens(*shape: int) -> Tensor:
    return torch.randint(1, 4, (BATCH, *shape))


def ones(*shape: int) -> Tensor:
    return torch.ones(BATCH, *shape)


def lengths(length: int) -> Tensor:
    return torch.full((BATCH,), length)


def first_device() -> str:
    return "cuda:0" if torch.cuda.is_available() else "cpu"
