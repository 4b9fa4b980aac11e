"""It may treat a module in its own way."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(2)]

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x

    def __setattr__(self, name, value):
        object.__setattr__(self, name, value)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
