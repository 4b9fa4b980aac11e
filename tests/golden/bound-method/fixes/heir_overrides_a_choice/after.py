"""A subclass's version of a chosen method gets no branch of its own."""
import torch
from torch import nn


class Net(nn.Module):
    __constants__ = ["_use_quick"]
    _use_quick = False

    def __init__(self, fast=False):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self._use_quick = True if fast else False

    def forward(self, x):
        if self._use_quick:
            return self.quick(x)
        return self.exact(x)

    def quick(self, x):
        return self.fc(x)

    def exact(self, x):
        return self.fc(x) * 2


class Heir(Net):
    def quick(self, x):
        return self.fc(x) + 1


def build():
    return Heir()


def inputs():
    return (torch.randn(4, 4),)
