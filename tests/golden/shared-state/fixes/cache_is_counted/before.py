"""The size of the cache would change with its keys."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ramps = {}

    def forward(self, x):
        n = x.size(1)
        if n not in self.ramps:
            self.ramps[n] = torch.arange(n, device=x.device)
        return x + self.ramps[n]

    def sizes(self):
        return sorted(self.ramps)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
