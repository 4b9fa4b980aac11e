"""A frozen table gains no key."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.tables = [nn.Parameter(torch.ones(4), requires_grad=False) for _ in range(2)]

    def forward(self, x):
        return x * self.tables[0] + self.tables[1]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
