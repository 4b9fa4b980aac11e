"""The list also holds a function that keeps an unregistered layer."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        extra = nn.Linear(4, 4)
        self.steps = [self.fc, lambda h: extra(h)]

    def forward(self, x):
        for step in self.steps:
            x = step(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
