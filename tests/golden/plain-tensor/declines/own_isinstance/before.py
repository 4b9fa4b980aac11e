"""The guard needs the builtin."""

import torch
from torch import nn

from typing import Any


def isinstance(value: Any, kind: str) -> bool:
    return type(value).__name__ == kind


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = torch.ones(4)

    def forward(self, x, shift):
        return self.gain * shift + x
