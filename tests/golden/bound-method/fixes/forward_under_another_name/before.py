"""The class keeps its own forward under a second name."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, a=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if a:
            self.forward = self.outer

    def forward(self, x):
        return self.fc(x)

    _plain = forward

    def outer(self, x):
        return self._plain(x) + 1


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
