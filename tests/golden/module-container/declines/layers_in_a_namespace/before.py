"""A namespace holds a layer."""

from types import SimpleNamespace
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.parts = SimpleNamespace(fc=nn.Linear(4, 4))

    def forward(self, x):
        return self.parts.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
