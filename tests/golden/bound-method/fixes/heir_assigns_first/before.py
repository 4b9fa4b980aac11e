"""A subclass assigns the attribute before it calls the base's constructor."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.op = self.a

    def a(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.op(x)


class Sub(Net):
    def __init__(self):
        self.op = None
        super().__init__()


def build():
    return Sub()


def inputs():
    return (torch.randn(4, 4),)
