"""A second base constructor would drop a buffer."""

import torch
import torch.nn as nn


class A(nn.Module):
    def __init__(self):
        nn.Module.__init__(self)
        self.m = torch.ones(4)

    def forward(self, x):
        return x * self.m


class B(nn.Module):
    def __init__(self):
        nn.Module.__init__(self)
        self.fc = nn.Linear(4, 4)


class Net(A, B):
    def __init__(self):
        A.__init__(self)
        B.__init__(self)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
