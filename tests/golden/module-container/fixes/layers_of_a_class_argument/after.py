"""The layers are made by a class that the constructor is given."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, block):
        super().__init__()
        self.layers = nn.ModuleList([block(4, 4) for _ in range(2)])

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def build():
    return Net(nn.Linear)


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
