"""No replica has a copy of the layer."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        extra = nn.Linear(4, 4)
        self.step = lambda h: extra(h)

    def forward(self, x):
        return self.step(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
