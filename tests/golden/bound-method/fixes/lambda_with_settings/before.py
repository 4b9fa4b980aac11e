"""Captured values keep their value from construction."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, scale=2.0, shift=None):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.scale = scale
        self.op = lambda x, power=1: (self.fc(x) * scale + shift) ** power

    def forward(self, x):
        return self.op(x, power=2)


def build():
    model = Net(shift=1.0)
    model.scale = 5.0
    return model


def inputs():
    return (torch.randn(4, 4),)
