"""The line that the fix would change is marked."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.mean = torch.ones(4)

    def forward(self, x):
        return x - self.mean  # dpfix: ignore


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
