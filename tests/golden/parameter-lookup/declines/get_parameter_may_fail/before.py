"""The error of get_parameter is caught."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        try:
            return x @ self.get_parameter("fc.weight")
        except AttributeError:
            return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
