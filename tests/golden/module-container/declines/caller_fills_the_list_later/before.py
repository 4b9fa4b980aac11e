"""A ModuleList would be a copy."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, layers):
        super().__init__()
        self.layers = layers

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def build():
    layers = [nn.Linear(4, 4), nn.Linear(4, 4)]
    model = Net(layers)
    layers.append(nn.Linear(4, 4))
    return model


def inputs():
    return (torch.randn(4, 4),)
