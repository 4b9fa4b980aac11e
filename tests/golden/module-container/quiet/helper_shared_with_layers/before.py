"""A helper that elsewhere gets layers gets numbers here."""
import torch
from torch import nn


def pair(value):
    return (value, value)


class Net(nn.Module):
    def __init__(self, size=2):
        super().__init__()
        self.sizes = pair(size)
        self.layers = nn.ModuleList(pair(nn.Linear(4, 4)))

    def forward(self, x):
        return self.layers[0](x).view(-1, *self.sizes)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
