"""A slice of the plain list is a list."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.norms = [nn.LayerNorm(4), nn.PReLU()]
        self.net = nn.ModuleList(self.norms)

    def forward(self, x):
        for norm in self.norms[1:] + self.norms[:1]:
            x = norm(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
