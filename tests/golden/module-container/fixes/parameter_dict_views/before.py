"""The views of a ParameterDict are generators, good for one pass."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.shifts = {"a": nn.Parameter(torch.rand(4)), "b": nn.Parameter(torch.rand(4))}

    def forward(self, x):
        shifts = self.shifts.values()
        return sum(x + shift for shift in shifts if len(shift)) / len(shifts)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
