"""The methods come before a class without any."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.layers = [nn.Linear(4, 4) for _ in range(2)]

    def forward(self, x):
        return sum(layer(x) for layer in self.layers)

    class Config:
        width = 4


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
