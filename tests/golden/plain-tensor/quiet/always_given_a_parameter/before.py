"""The argument is declared a tensor, and is always a parameter."""
import torch
from torch import nn


class Shift(nn.Module):
    def __init__(self, shift: torch.Tensor):
        super().__init__()
        self.shift = shift

    def forward(self, x):
        return x + self.shift


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.shift = Shift(nn.Parameter(torch.zeros(4)))

    def forward(self, x):
        return self.shift(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
