"""A `ParameterDict` raises no `KeyError`."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ps = {"a": nn.Parameter(torch.ones(4)), "b": nn.Parameter(torch.ones(4))}

    def forward(self, x):
        try:
            p = self.ps["c"]
        except KeyError:
            p = self.ps["a"]
        return x * p


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
