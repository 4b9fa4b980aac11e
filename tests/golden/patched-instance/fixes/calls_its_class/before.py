"""The replacement would call itself through the subclass."""

import types

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


def fwd(self, x):
    return type(self).forward(self, x) * 2


def build():
    m = Net()
    m.forward = types.MethodType(fwd, m)
    return m


def inputs():
    return (torch.randn(4, 4),)
