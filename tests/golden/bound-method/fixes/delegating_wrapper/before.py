"""A wrapper stores a method only if asked, and otherwise `__getattr__` finds the inner model's."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(4, 4)
        self.fc = nn.Linear(4, 3)
        self.temperature = 1.0

    def encode(self, x):
        return self.body(x).relu()

    def forward(self, x):
        return self.fc(self.encode(x)) / self.temperature


class Adapted(nn.Module):
    def __init__(self, base, adapt):
        super().__init__()
        self.base = base
        self.adapter = nn.Linear(4, 4)
        if adapt:
            self.encode = self._adapted_encode

    def __getattr__(self, name):
        try:
            return super().__getattr__(name)
        except AttributeError:
            return getattr(self.base, name)

    def _adapted_encode(self, x):
        return self.base.encode(x) + self.adapter(x)

    def forward(self, x):
        return self.base.fc(self.encode(x))


def build():
    return Adapted(Net(), True)


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    baseline = Adapted(model.base, False)
    return baseline(torch.ones(2, 4)).tolist()
