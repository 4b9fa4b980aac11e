"""Code asks which method was chosen."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.op = self._once

    def _once(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.op(x)


def check(model):
    assert model.op == model._once


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
