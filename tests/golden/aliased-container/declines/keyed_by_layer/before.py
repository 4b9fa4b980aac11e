"""A second dict uses the listed layers as its keys."""
import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fine = nn.Linear(4, 4)
        self.coarse = nn.Linear(4, 4)
        self.branches = [self.fine, self.coarse]
        self.mix = {self.fine: 0.8, self.coarse: 0.2}

    def forward(self, x):
        return sum(self.mix[branch] * branch(x) for branch in self.branches)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
