"""The operand that is changed in place must not be a copy."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.base = torch.ones(1, 4)

    def forward(self, x):
        out = self.base.repeat(len(x), 1)
        out += x
        return out * x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
