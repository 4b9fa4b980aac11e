"""One variable is the key everywhere."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ramps = {}

    def forward(self, x):
        key = x.size(1)
        if key not in self.ramps:
            self.ramps[key] = torch.arange(x.size(1), device=x.device)
        return x + self.ramps[key]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
