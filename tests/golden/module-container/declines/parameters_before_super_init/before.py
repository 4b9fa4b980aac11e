"""The loop would come before the module is set up."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        if True:
            self.gains = [nn.Parameter(torch.ones(4)) for _ in range(2)]
        super().__init__()

    def forward(self, x):
        return x * self.gains[0] + self.gains[1]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
