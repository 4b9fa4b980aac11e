"""An object that all replicas share caches a tensor."""

import torch
from torch import nn


class Masks:
    def __init__(self):
        self.made = {}

    def get(self, x):
        n = x.size(1)
        if (n, x.device) not in self.made:
            self.made[n, x.device] = torch.ones(n, device=x.device)
        return self.made[n, x.device]


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.masks = Masks()

    def forward(self, x):
        return x * self.masks.get(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
