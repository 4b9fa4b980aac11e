"""The replica's version is not in its `__dict__` until it is read."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4)
        self.steps = [self.a, self.b]

    def forward(self, x):
        x = vars(self)["steps"][0](x)
        return self.steps[1](x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
