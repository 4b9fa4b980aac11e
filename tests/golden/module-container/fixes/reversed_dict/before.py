"""A ModuleDict cannot be reversed."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.hs = {"a": nn.Linear(4, 4), "b": nn.Linear(4, 4)}

    def forward(self, x):
        for k in reversed(self.hs):
            x = self.hs[k](x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
