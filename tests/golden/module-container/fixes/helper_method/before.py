"""A helper method returns the list."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = self._make(2)

    def _make(self, n):
        layers = []
        for _ in range(n):
            layers += [nn.Linear(4, 4), nn.ReLU()]
        return layers

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
