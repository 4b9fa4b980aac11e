"""A copy of the helper would run its destructor."""

import torch
from torch import nn


class Runner:
    def __init__(self, layer):
        self.layer = layer

    def __del__(self):
        pass

    def run(self, x):
        return self.layer(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.runner = Runner(self.fc)

    def forward(self, x):
        return self.runner.run(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
