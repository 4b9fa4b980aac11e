"""The partial keeps the value that a global had."""

import argparse
from functools import partial

import torch
import torch.nn as nn

cfg = argparse.Namespace(k=3)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self._op_k = (cfg.k,)

    def op(self, *args, **kwargs):
        return partial(self.a, k=self._op_k[0])(*args, **kwargs)

    def a(self, x, k=1):
        return self.fc(x) * k

    def forward(self, x):
        return self.op(x)


def build():
    m = Net()
    cfg.k = 7
    return m


def inputs():
    return (torch.randn(4, 4),)
