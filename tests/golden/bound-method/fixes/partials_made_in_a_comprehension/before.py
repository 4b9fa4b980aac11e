"""The variable of a comprehension does not exist before it."""
from functools import partial

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(4, 4), nn.Linear(4, 4)])
        self.steps = [partial(self.step, index=t) for t in range(2)]

    def step(self, x, index):
        return self.layers[index](x)

    def forward(self, x):
        return self.steps[1](self.steps[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
