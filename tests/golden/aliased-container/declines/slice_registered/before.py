"""Only a slice of the list goes into the Sequential."""
import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self, sizes=(4, 8, 8, 2)):
        super().__init__()
        layers = [nn.Linear(a, b) for a, b in zip(sizes, sizes[1:])]
        self.trunk = nn.Sequential(*layers[:-1])
        self.layers = layers

    def features(self, x):
        return self.trunk(x)

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
