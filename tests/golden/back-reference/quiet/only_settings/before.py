"""The child reads only a number from its owner."""
import torch
from torch import nn


class Head(nn.Module):
    def __init__(self, owner):
        super().__init__()
        self.owner = [owner]

    def forward(self, x):
        return x * self.owner[0].gain


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = 2
        self.head = Head(self)

    def forward(self, x):
        return self.head(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
