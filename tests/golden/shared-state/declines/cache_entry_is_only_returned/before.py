"""The entry meets nothing in sight."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("step", torch.ones(1))
        self.ramps = {}

    def forward(self, x):
        n = x.size(0)
        if n not in self.ramps:
            self.ramps[n] = self.step.repeat(n)
        return self.ramps[n]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
