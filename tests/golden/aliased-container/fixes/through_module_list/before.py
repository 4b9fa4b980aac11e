"""The elements are registered through a separate ModuleList."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        layers = [nn.Linear(4, 4) for _ in range(3)]
        self.registered = nn.ModuleList(layers)
        self.backwards = layers[::-1]

    def forward(self, x):
        for layer in self.backwards:
            x = layer(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
