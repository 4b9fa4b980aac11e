"""The helper needs what only the original has."""

import torch
from torch import nn


class Runner:
    def __init__(self, layer):
        self.layer = layer

    def run(self, x):
        return self.layer(x) * (self.layer.weight.grad is None)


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
