"""Triple quotes in two comments open no string around the class."""
import torch
from torch import nn


def width():
    return 4  # was """4


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4), nn.Linear(4, 4)]

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def height():
    return 4  # was 4"""


def depth():
    return 2


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
