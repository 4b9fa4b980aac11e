"""Module's own method would come before the mixin's hook."""

import torch
from torch import nn


class Steps:
    def set_up(self):
        self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4)
        self.steps = [self.a, self.b]


class Net(nn.Module, Steps):
    def __init__(self):
        super().__init__()
        self.set_up()

    def forward(self, x):
        return self.steps[1](self.steps[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
