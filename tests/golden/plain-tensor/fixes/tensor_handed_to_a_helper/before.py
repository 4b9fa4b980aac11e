"""A tensor is handed to an object whose method combines it with the input."""

import torch
from torch import nn


class Scaler:
    def __init__(self, mean):
        self.mean = mean

    def transform(self, x):
        return x - self.mean


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.scaler = Scaler(torch.ones(4))

    def forward(self, x):
        return self.scaler.transform(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
