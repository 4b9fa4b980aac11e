"""Callers add layers that they may own."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.extras = nn.ModuleList()

    def attach(self, layer):
        self.extras.append(layer)

    def forward(self, x):
        return sum(extra(x) for extra in self.extras)


def build():
    model = Net()
    model.attach(nn.Linear(4, 4))
    return model


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
