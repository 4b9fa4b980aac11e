"""No input gives the entry its device."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("step", torch.ones(1))
        self.ramps = {}

    def forward(self, x):
        n = x.size(1)
        if n not in self.ramps:
            self.ramps[n] = self.step.repeat(n)
        return x + self.ramps[n]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
