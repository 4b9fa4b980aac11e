"""Two attributes differ by an underscore."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.op = self._a
        self._op = self._b

    def _a(self, x):
        return self.fc(x)

    def _b(self, x):
        return -self.fc(x) * 2

    def forward(self, x):
        return self.op(x) + self._op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
