"""The entry depends on the first input, so a replica cannot make it again."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.means = {}

    def forward(self, x):
        n = x.size(1)
        if n not in self.means:
            self.means[n] = x.detach().mean(0)
        return x - self.means[n]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
