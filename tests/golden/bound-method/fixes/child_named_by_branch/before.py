"""The captured layer's name depends on a branch."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, big=False):
        super().__init__()
        fc = nn.Linear(4, 4)
        if big:
            self.big = fc
        else:
            self.small = fc
        self.op = lambda x: fc(x)

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
