"""A ModuleList has the same layers in the same order."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.norms = [nn.LayerNorm(4) for _ in range(2)]
        self.net = nn.ModuleList(self.norms)

    def forward(self, x):
        for norm in self.net:
            x = norm(x)
        return self.net[0](x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
