"""Reads that need a real list get one, and a bare pop gets its index."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(4, 4)
        self.layers = [nn.Linear(4, 4) for _ in range(4)]
        self.layers.pop()

    def forward(self, x):
        assert isinstance(self.layers, list)
        for layer in [self.stem] + self.layers:
            x = layer(x)
        return x * self.layers.index(self.layers[1])


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
