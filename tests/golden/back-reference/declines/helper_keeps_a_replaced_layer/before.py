"""The module replaces the layer that the helper keeps."""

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
        self.runner = Runner(self.fc)
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.runner.run(self.fc(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
