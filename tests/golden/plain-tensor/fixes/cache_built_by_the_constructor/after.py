"""The constructor fills a cache, which forward rebuilds only when it is too short."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("step", torch.ones(1))
        self.length = 0
        self.ramp = None
        self.grow(8)

    def forward(self, x):
        self.grow(x.size(1))
        return x * self.ramp[: x.size(1)].to(x.device)

    def grow(self, n):
        if n <= self.length:
            return
        self.length = n
        self.ramp = torch.arange(n, device=self.step.device) * self.step


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
