"""Captured values keep their value from construction."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, scale=2.0, shift=None):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.scale = scale
        self._op_scale = scale
        self._op_shift = (shift,)

    def op(self, x, power=1):
        return (self.fc(x) * self._op_scale + self._op_shift[0]) ** power

    def forward(self, x):
        return self.op(x, power=2)


def build():
    model = Net(shift=1.0)
    model.scale = 5.0
    return model


def inputs():
    return (torch.randn(4, 4),)
