"""The parameter has a name of its own first."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        scale = nn.Parameter(torch.ones(4).double())
        self.scale = scale.float()

    def forward(self, x):
        return x * self.scale


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
