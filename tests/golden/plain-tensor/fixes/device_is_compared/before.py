"""The model would still refuse the input."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.grid = torch.ones(4, device="cuda:0")

    def forward(self, x):
        grid = self.grid
        if grid.device != x.device:
            raise TypeError("the grid is on another device")
        return x + grid


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
