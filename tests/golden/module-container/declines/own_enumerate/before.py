"""The file has its own `enumerate`."""

import torch
from torch import nn


def enumerate(items):
    return zip(items, range(100))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gains = [nn.Parameter(torch.ones(4)) for _ in range(2)]

    def forward(self, x):
        return x * self.gains[0] + self.gains[1]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
