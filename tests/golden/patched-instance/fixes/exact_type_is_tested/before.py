"""A subclass would fail the test of the type."""

import types

import torch
import torch.nn as nn
import torch.nn.functional as F


def fwd(self, x):
    return F.linear(x, self.weight) * 2


def init(m):
    if type(m) == nn.Linear:
        nn.init.eye_(m.weight)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.fc.forward = types.MethodType(fwd, self.fc)

    def forward(self, x):
        return self.fc(x)


def build():
    return Net().apply(init)


def inputs():
    return (torch.randn(4, 4),)
