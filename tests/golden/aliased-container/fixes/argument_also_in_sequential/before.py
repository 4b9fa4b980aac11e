"""The caller's list is also unpacked into a Sequential."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, layers):
        super().__init__()
        self.layers = layers
        self.net = nn.Sequential(*layers)

    def forward(self, x):
        for l in self.layers:
            x = l(x)
        return x


def build():
    return Net([nn.Linear(4, 4), nn.Linear(4, 4)])


def inputs():
    return (torch.randn(4, 4),)
