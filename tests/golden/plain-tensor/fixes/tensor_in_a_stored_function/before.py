"""A stored function is given the tensor and the input."""

import torch
from torch import nn


def shift(x, by):
    return x + by


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.by = torch.ones(4)
        self.combine = shift

    def forward(self, x):
        return self.combine(x, self.by)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
