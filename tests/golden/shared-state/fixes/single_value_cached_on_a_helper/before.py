"""An object that all replicas share keeps the last tensor that it made."""

import torch
from torch import nn


class Ramp:
    def __init__(self):
        self.made = None

    def get(self, x):
        if self.made is None:
            self.made = torch.arange(4, device=x.device)
        return self.made


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ramp = Ramp()

    def forward(self, x):
        return x * self.ramp.get(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
