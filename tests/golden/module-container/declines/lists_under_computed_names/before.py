"""Plain lists of layers are stored under computed names."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        for i in range(2):
            setattr(self, f"stage{i}", [nn.Linear(4, 4), nn.Linear(4, 4)])

    def forward(self, x):
        for i in range(2):
            for layer in getattr(self, f"stage{i}"):
                x = layer(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
