"""The file has its own `_own`."""

import torch
from torch import nn


def _own(tensor):
    return tensor.clone()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4)
        self.steps = [self.a, self.b]

    def forward(self, x):
        return self.steps[1](self.steps[0](_own(x)))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
