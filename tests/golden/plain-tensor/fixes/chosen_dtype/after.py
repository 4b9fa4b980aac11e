"""As a buffer it would follow float() and half()."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.grid = torch.linspace(0, 1, 4, dtype=torch.float64)

    def forward(self, x):
        return (x * self.grid.to(x.device)).to(x.dtype)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
