"""A replica's ModuleList is thrown away."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(2)]

    def forward(self, x):
        if len(self.layers) < 3:
            self.layers.append(nn.ReLU())
        for layer in self.layers:
            x = layer(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
