"""A ModuleList has no fields."""

from collections import namedtuple
import torch
from torch import nn

Pair = namedtuple("Pair", "down up")


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.pair = Pair(nn.Linear(4, 2), nn.Linear(2, 4))

    def forward(self, x):
        down, up = self.pair
        return up(down(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
