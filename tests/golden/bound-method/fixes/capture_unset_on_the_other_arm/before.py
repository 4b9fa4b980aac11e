"""The partial's argument is set only when the partial is made."""

from functools import partial

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, scaled=False):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if scaled:
            k = 0.5
        self.op = partial(self.a, k=k) if scaled else self.b

    def a(self, x, k):
        return self.fc(x) * k

    def b(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
