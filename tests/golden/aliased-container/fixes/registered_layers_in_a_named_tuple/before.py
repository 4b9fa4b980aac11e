"""Registered layers are also the fields of a named tuple."""

from typing import NamedTuple
import torch
from torch import nn


class Pair(NamedTuple):
    down: nn.Module
    up: nn.Module


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(4, 2), nn.Linear(2, 4)
        self.pair = Pair(self.a, up=self.b)

    def forward(self, x):
        return self.pair.up(self.pair.down(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
