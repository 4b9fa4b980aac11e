"""The caller passes a registered container."""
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
    return Net(nn.ModuleList([nn.Linear(4, 4), nn.Linear(4, 4)]))


def inputs():
    return (torch.randn(4, 4),)
