"""The method gives its result beside its argument."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.sin = torch.ones(4)

    def swapped(self, x):
        low, high = x.chunk(2, dim=-1)
        return torch.cat([-high, low], dim=-1)

    def forward(self, k):
        return self.swapped(k) * self.sin


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
