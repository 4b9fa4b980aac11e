"""A Sequential may treat new members in its own way."""

import torch
from torch import nn


class Net(nn.Sequential):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(4).double()).float()

    def forward(self, x):
        return x * self.scale


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
