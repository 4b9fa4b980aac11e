"""A plain list of layers is stored with setattr."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        setattr(self, "layers", [nn.Linear(4, 4), nn.Linear(4, 4)])

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
