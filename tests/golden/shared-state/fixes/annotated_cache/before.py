"""A type checker holds the keys to their annotation."""

from typing import Dict
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ramps: Dict[int, torch.Tensor] = {}

    def forward(self, x):
        n = x.size(1)
        if n not in self.ramps:
            self.ramps[n] = torch.arange(n, device=x.device)
        return x + self.ramps[n]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
