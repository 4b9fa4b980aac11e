"""The keys of the dict are not the places in the ModuleList."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.norms = {}
        self.norms[1] = nn.LayerNorm(4)
        self.norms[0] = nn.PReLU()
        self.net = nn.ModuleList(list(self.norms.values()))

    def forward(self, x):
        for i in range(2):
            x = self.norms[i](x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
