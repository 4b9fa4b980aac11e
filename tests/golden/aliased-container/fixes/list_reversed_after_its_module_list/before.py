"""The plain list gets another order than the ModuleList."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.norms = [nn.LayerNorm(4), nn.PReLU()]
        self.net = nn.ModuleList(self.norms)
        self.norms.reverse()

    def forward(self, x):
        for norm in self.norms:
            x = norm(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
