"""No one wrapper fits both."""

import torch
from torch import nn


def make(by_key):
    if by_key:
        return {"a": nn.Linear(4, 4), "b": nn.Linear(4, 4)}
    return [nn.Linear(4, 4), nn.Linear(4, 4)]


class Net(nn.Module):
    def __init__(self, by_key=False):
        super().__init__()
        self.parts = make(by_key)
        self.key = "a" if by_key else 0

    def forward(self, x):
        return self.parts[self.key](x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
