"""A second `__constants__` would hide the class's own."""

import torch
from torch import nn


class Net(nn.Module):
    __constants__ = ["width"]

    def __init__(self, fast=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.width = 4
        if fast:
            self.forward = self.project

    def forward(self, x):
        return self.fc(x) * self.width

    def project(self, x):
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
