"""One element may be anything."""

import torch
from torch import nn

import operator


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.steps = [nn.Linear(4, 4), operator.methodcaller("relu")]

    def forward(self, x):
        for step in self.steps:
            x = step(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
