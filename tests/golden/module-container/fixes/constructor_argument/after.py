"""The only caller passes fresh layers."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, layers):
        super().__init__()
        self.layers = nn.ModuleList(layers)

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def build():
    return Net([nn.Linear(4, 4), nn.Linear(4, 4)])


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
