"""Plain tensors are stored under computed names."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        for i in range(2):
            setattr(self, f"shift{i}", torch.ones(4))

    def forward(self, x):
        for i in range(2):
            x = x + getattr(self, f"shift{i}")
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
