"""`nn.ModuleList(None)` is an empty list, and no `None`."""

import torch
from torch import nn


def make(depth):
    return [nn.Linear(4, 4) for _ in range(depth)] if depth else None


class Net(nn.Module):
    def __init__(self, depth=2):
        super().__init__()
        self.layers = make(depth)

    def forward(self, x):
        if self.layers is None:
            return -x
        for layer in self.layers:
            x = layer(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
