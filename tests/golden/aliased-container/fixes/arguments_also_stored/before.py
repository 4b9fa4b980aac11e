"""Constructor arguments are stored one by one and in a list."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, enc, dec):
        super().__init__()
        self.enc, self.dec = enc, dec
        self.stages = [enc, dec]

    def forward(self, x):
        return self.stages[1](self.stages[0](x))


def build():
    return Net(nn.Linear(4, 4), nn.Linear(4, 4))


def inputs():
    return (torch.randn(4, 4),)
