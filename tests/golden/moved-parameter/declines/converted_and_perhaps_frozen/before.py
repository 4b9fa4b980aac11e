"""Some callers freeze it."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, learn=True):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(4).double(), requires_grad=learn).float()

    def forward(self, x):
        return x * self.scale


def frozen():
    return Net(learn=False)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
