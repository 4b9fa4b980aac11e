"""The helper keeps a count, which a replica's copy would lose."""

import torch
from torch import nn


class Runner:
    def __init__(self, layer):
        self.layer, self.calls = layer, 0

    def run(self, x):
        self.calls = self.calls + 1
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
