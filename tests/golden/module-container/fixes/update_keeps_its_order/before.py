"""`ParameterDict.update` would sort the keys of a dict."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ps = {"z": nn.Parameter(torch.ones(4))}
        self.ps.update(
            {"y": nn.Parameter(torch.ones(4) * 2), "b": nn.Parameter(torch.ones(4) * 3)}
        )

    def forward(self, x):
        return sum(i * x * p for i, p in enumerate(self.ps.values()))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
