"""A size that comes with a tensor is a number, so the index stays on the host."""

import torch
from torch import nn


def pooled(x):
    return x, x.size(1)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Parameter(torch.ones(8))

    def forward(self, x):
        x, n = pooled(x)
        return x * self.table[torch.arange(n) * (n // 2)]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
