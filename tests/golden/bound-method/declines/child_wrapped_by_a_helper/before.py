"""A helper replaces the child after it is captured."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.op = self.fc.forward
        self._wrap()

    def _wrap(self):
        self.fc = nn.Sequential(self.fc, nn.Tanh())

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
