"""`forward` changes the list of helpers."""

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
        self.runners = [Runner(self.fc), Runner(self.fc)]

    def forward(self, x):
        self.runners.reverse()
        return self.runners[0].run(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
