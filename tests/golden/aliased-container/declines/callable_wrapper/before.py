"""One element is a plain callable object around a registered layer."""
import torch
import torch.nn.functional as F
from torch import nn


class Skip(object):
    def __init__(self, fn):
        self.fn = fn

    def __call__(self, x):
        return x + self.fn(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(4, 4)
        self.fc2 = nn.Linear(4, 4)
        self.pipeline = [self.fc1, Skip(self.fc2)]

    def forward(self, x):
        for step in self.pipeline:
            x = step(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
