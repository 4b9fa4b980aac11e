"""The helper would reset the state, but forward tells it not to."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.total = 0

    def reset(self, keep=False):
        if not keep:
            self.total = 0

    def forward(self, x):
        self.reset(keep=True)
        self.total += 1
        return x * self.total


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
