"""The fix would have to evaluate the call again."""

import torch
from torch import nn

import types


def doubled(self, x):
    return nn.functional.linear(x, self.weight) * 2


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)

    def head(self):
        return self.fc


def build():
    model = Net()
    model.head().forward = types.MethodType(doubled, model.head())
    return model


def inputs():
    return (torch.randn(4, 4),)
