"""One instance is made on the replica, and so is not replicated."""

import torch
from torch import nn


class Pair(nn.Module):
    def __init__(self, first):
        super().__init__()
        self.first = first
        self.step = lambda h: self.first(h) + self.scale
        self.scale = nn.Parameter(torch.ones(4))

    def forward(self, x):
        return self.step(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.pair = Pair(nn.Linear(4, 4))

    def forward(self, x):
        return self.pair(x) + Pair(self.pair.first).to(x.device)(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
