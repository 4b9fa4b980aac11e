"""A deque is not copied for a replica."""

from collections import deque
import torch
from torch import nn


class Runner:
    def __init__(self, layer):
        self.layer = layer

    def run(self, x):
        return self.layer(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.runners = deque([Runner(self.fc)])

    def forward(self, x):
        return self.runners[0].run(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
