"""A helper makes the list before the module can take children."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        self._make()
        super().__init__()

    def _make(self):
        self.ls = [nn.Linear(4, 4), nn.Linear(4, 4)]

    def forward(self, x):
        for l in self.ls:
            x = l(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
