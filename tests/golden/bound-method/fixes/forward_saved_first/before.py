"""The replacement calls the saved forward, which would branch back."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self._orig = self.forward
        self.forward = self._wrapped

    def _wrapped(self, x):
        return self._orig(x) * 2

    def forward(self, x):
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
