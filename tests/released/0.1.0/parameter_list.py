"""A slice of a ParameterList would cut the gradients on a replica."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gains = nn.ParameterList([nn.Parameter(torch.rand(4)) for _ in range(3)])

    def forward(self, x):
        for gain in list(self.gains)[1:]:
            x = x * gain
        return x + self.gains[0]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
