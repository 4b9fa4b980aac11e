"""A partial freezes a buffer, and the other branch holds nothing."""
from functools import partial

import torch
from torch import nn


def shifted(x, by=0.0, times=1):
    return x + by * times


class Net(nn.Module):
    def __init__(self, learned=True):
        super().__init__()
        self.register_buffer("offset", torch.rand(4))
        self.fc = nn.Linear(4, 4)
        self.times = 3
        if learned:
            self.shift = partial(shifted, by=self.offset, times=self.times)
        else:
            self.shift = partial(shifted, by=1.0)

    def forward(self, x):
        return self.fc(self.shift(x))


def build():
    return nn.Sequential(Net(), Net(learned=False))


def inputs():
    return (torch.randn(4, 4),)
