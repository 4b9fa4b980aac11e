"""A partial of a method of self."""
from functools import partial

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, times=2):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.run = partial(self._repeat, times=times)

    def _repeat(self, x, times):
        for _ in range(times):
            x = self.fc(x)
        return x

    def forward(self, x):
        return self.run(x) + self.run(x, times=1)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
