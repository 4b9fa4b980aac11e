"""The data cannot be told from the flag."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        given = (torch.ones(4).double(),)
        self.scale = nn.Parameter(*given).half()

    def forward(self, x):
        return x * self.scale


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
