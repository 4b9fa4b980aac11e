"""The class's `__getattr__` would not find a buffer."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.m = torch.ones(4)

    def __getattr__(self, n):
        if n in self._modules:
            return self._modules[n]
        return getattr(self._modules["fc"], n)

    def forward(self, x):
        return self.fc(x) * self.m


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
