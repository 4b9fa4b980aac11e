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
        self.op = partial(self.a, k=cfg.k)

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
