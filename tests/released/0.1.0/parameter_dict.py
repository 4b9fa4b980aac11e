"""ParameterDict would sort the keys of a plain dict."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.shifts = nn.ParameterDict({"z": nn.Parameter(torch.rand(4)), "a": nn.Parameter(torch.rand(4))}.items())

    def forward(self, x):
        return torch.cat([x + shift for shift in self.shifts.values() if len(shift)], dim=1)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
