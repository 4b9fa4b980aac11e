"""A `ParameterList` cannot delete an element."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ps = [nn.Parameter(torch.ones(4)) for _ in range(3)]
        del self.ps[-1]

    def forward(self, x):
        for p in self.ps:
            x = x * p + 1
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
