"""A stored lambda reaches one layer through self and one through a namespace."""
import torch
import torch.nn as nn
from types import SimpleNamespace


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.gate = nn.Linear(4, 4)
        parts = SimpleNamespace(gate=self.gate, scale=0.5)
        self.step = lambda x: self.fc(x) * parts.gate(x).sigmoid() * parts.scale

    def forward(self, x):
        return self.step(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
