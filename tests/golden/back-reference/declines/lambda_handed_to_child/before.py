"""A child keeps a lambda over its owner."""

import torch
import torch.nn as nn


class Lambda(nn.Module):
    def __init__(self, f):
        super().__init__()
        self.f = f

    def forward(self, x):
        return self.f(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.l = Lambda(lambda x: self.fc(x))

    def forward(self, x):
        return self.l(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
