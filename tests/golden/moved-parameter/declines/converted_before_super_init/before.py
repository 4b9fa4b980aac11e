"""A parameter cannot be assigned that early."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        self.scale = nn.Parameter(torch.ones(4).double()).float()
        super().__init__()

    def forward(self, x):
        return x * self.scale


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
