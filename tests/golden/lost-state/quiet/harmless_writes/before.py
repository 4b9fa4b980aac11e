"""A rebuilt cache, scratch state, and a buffer updated in place."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.length, self.ramp = 0, None
        self.register_buffer("calls", torch.zeros(()))

    def refresh(self, x):
        if x.size(1) > self.length:
            self.length = x.size(1)
            self.ramp = torch.arange(self.length, device=x.device)

    def forward(self, x):
        self.refresh(x)
        self.calls += 1
        self.depth = 0
        self.depth += 1
        return x + self.ramp * self.depth


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
