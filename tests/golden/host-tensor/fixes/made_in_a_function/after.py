"""A function that has no tensor in reach makes it."""

import torch
from torch import nn


def ramp(n):
    return torch.linspace(0, 1, n)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        h = self.fc(x)
        return h * ramp(h.size(1)).to(h.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
