"""Both names would become keys."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = self.gain = nn.Parameter(torch.ones(4).double()).float()

    def forward(self, x):
        return x * self.scale


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
