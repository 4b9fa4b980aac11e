"""A script saves the old forward in a global, which the new method calls."""

import types

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(4, 4)
        self.fc = nn.Linear(4, 3)
        self.temperature = 1.0

    def encode(self, x):
        return self.body(x).relu()

    def forward(self, x):
        return self.fc(self.encode(x)) / self.temperature


torch.manual_seed(0)
model = Net()
plain_forward = model.forward


def flip_average(self, x):
    return (plain_forward(x) + plain_forward(x.flip(1))) / 2


model.forward = types.MethodType(flip_average, model)


def build():
    return model


def inputs():
    return (torch.randn(4, 4),)
