"""It has no dimensions, and stays on the CPU."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.tensor(4.0))
        self.part = self.total / 2

    def forward(self, x):
        return x * self.part


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
