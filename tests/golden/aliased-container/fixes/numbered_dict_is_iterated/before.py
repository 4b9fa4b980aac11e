"""Iterating the dict gives its keys."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.norms = {}
        self.norms[0] = nn.LayerNorm(4)
        self.net = nn.ModuleList(list(self.norms.values()))

    def forward(self, x):
        for i in self.norms:
            x = self.norms[i](x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
