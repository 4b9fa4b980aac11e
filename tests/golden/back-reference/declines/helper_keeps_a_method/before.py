"""The helper keeps a bound method, which its copy would share."""

import torch
from torch import nn


class Runner:
    def __init__(self, step):
        self.step = step

    def run(self, x):
        return self.step(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.runner = Runner(self.step)

    def forward(self, x):
        return self.runner.run(x)

    def step(self, x):
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
