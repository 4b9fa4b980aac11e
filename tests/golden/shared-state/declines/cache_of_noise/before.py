"""A random entry would differ between devices."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.noise = {}

    def forward(self, x):
        n = x.size(1)
        if n not in self.noise:
            self.noise[n] = torch.rand(n, device=x.device)
        return x - self.noise[n]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
