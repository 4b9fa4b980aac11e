"""The partial reads a global that `*args` would hide."""

import argparse
from functools import partial

import torch
import torch.nn as nn

parser = argparse.ArgumentParser()
parser.add_argument("--k", default=3)
args = parser.parse_args([])


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.op = partial(self.a, k=args.k)

    def a(self, x, k=1):
        return self.fc(x) * k

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
