"""TorchScript would take the flag's `Final` for a string."""
from __future__ import annotations

import torch
from torch import nn


class Net(nn.Linear):
    def __init__(self, doubled=True):
        super().__init__(4, 4)
        if doubled:
            self.forward = self.doubled

    def doubled(self, x):
        return 2 * (x @ self.weight)

    def forward(self, x):
        return x @ self.weight


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
