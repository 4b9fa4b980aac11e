"""A child is given a plain list of its owner's layers."""
import torch
from torch import nn


class Block(nn.Module):
    def __init__(self, shared):
        super().__init__()
        self.shared = shared

    def forward(self, x):
        return self.shared[1](self.shared[0](x))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4)
        self.block = Block([self.a, self.b])

    def forward(self, x):
        return self.block(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
