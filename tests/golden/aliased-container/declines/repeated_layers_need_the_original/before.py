"""The layers read their gradients."""

import torch
from torch import nn


class Scaled(nn.Module):
    def __init__(self):
        super().__init__()
        self.w = nn.Parameter(torch.ones(4))

    def forward(self, x):
        return x * self.w * (self.w.grad is None)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.parts = [Scaled(), Scaled()]
        self.net = nn.ModuleList(self.parts)

    def forward(self, x):
        for part in self.parts:
            x = part(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
