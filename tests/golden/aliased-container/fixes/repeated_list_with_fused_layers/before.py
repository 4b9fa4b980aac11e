"""Fusing replaces the layers of the ModuleList, and not those of the list."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.norms = [nn.LayerNorm(4), nn.PReLU()]
        self.net = nn.ModuleList(self.norms)

    def forward(self, x):
        for norm in self.norms:
            x = norm(x)
        return x


def fused(model, names):
    return torch.ao.quantization.fuse_modules(model, names)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
