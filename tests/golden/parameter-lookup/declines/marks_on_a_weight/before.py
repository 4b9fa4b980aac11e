"""An attribute is set on a parameter, which a replica's copy lacks."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(4))
        self.weight.fast = None

    def forward(self, x):
        return x * (self.weight if self.weight.fast is None else self.weight.fast)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
