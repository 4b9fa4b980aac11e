"""A second base constructor would drop the registered layers."""

import torch
import torch.nn as nn


class A(nn.Module):
    def __init__(self):
        super().__init__()
        self.ls = [nn.Linear(4, 4), nn.Linear(4, 4)]

    def forward(self, x):
        for l in self.ls:
            x = l(x)
        return x


class Net(A):
    def __init__(self):
        A.__init__(self)
        nn.Module.__init__(self)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
