"""The weight is replaced after it is captured."""

from functools import partial

import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.op = partial(F.linear, weight=self.fc.weight, bias=self.fc.bias)
        self.fc.weight = nn.Parameter(torch.eye(4))

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
