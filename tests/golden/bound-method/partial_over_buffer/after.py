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
            self._shift_1_times = self.times
            self._shift_name = "_shift_1"
        else:
            self.shift = partial(shifted, by=1.0)

    def _shift_1(self, *args, **kwargs):
        return partial(shifted, by=self.offset, times=self._shift_1_times)(*args, **kwargs)

    def shift(self, *args, **kwargs):
        return getattr(self, self._shift_name)(*args, **kwargs)

    def forward(self, x):
        return self.fc(self.shift(x))


def build():
    return nn.Sequential(Net(), Net(learned=False))


def inputs():
    return (torch.randn(4, 4),)
