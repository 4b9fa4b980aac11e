"""A library's wrapper keeps the bound method."""

import torch
from torch import nn

from functools import lru_cache


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        cached = lru_cache(maxsize=1)
        self.step = cached(self.project)

    def forward(self, x):
        return self.step(x)

    def project(self, x):
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
