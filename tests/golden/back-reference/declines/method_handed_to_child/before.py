"""A child keeps a bound method of its owner."""
import torch
from torch import nn


class Twice(nn.Module):
    def __init__(self, step):
        super().__init__()
        self.step = step

    def forward(self, x):
        return self.step(self.step(x))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.twice = Twice(self.project)

    def project(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.twice(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
