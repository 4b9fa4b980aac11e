"""The tensor is used in a test, whose branch defines a function."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.limit = torch.ones(4)

    def forward(self, x):
        if (x > (self.limit * 100).to(x.device)).sum() == 0:

            def twice(t):
                return t + t

            x = twice(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
