"""Quantisation replaces a Linear in the ModuleList, and not in the list."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fcs = [nn.Linear(4, 4) for _ in range(2)]
        self.net = nn.ModuleList(self.fcs)

    def forward(self, x):
        for fc in self.fcs:
            x = fc(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
