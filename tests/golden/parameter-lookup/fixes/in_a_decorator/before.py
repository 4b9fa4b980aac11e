"""A decorator of forward looks the device up."""

import torch
import torch.nn as nn


def to_dev(f):
    def w(self, x):
        return f(self, x.to(next(self.parameters()).device))

    return w


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    @to_dev
    def forward(self, x):
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
