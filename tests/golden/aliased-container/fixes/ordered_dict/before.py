"""The container keeps its type on a replica."""

from collections import OrderedDict

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4)
        self.d = OrderedDict([("a", self.a), ("b", self.b)])

    def forward(self, x):
        return nn.Sequential(self.d)(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
