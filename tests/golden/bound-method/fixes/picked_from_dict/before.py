"""The method is picked from a dict of them."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, mode="once"):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.op = {"once": self._once, "twice": self._twice}[mode]

    def _once(self, x):
        return self.fc(x)

    def _twice(self, x):
        return self.fc(self.fc(x))

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
