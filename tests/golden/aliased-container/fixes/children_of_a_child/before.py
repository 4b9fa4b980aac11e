"""The list holds a child's children."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 4))
        self.taps = list(self.body.children())[:2]

    def forward(self, x):
        for tap in self.taps:
            x = tap(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
