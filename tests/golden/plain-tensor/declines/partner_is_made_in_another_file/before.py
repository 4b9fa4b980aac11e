"""The partner in the other file is none of the call's arguments."""

import torch
from maths import shift
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.by = torch.ones(4)

    def forward(self, x):
        return shift(self.fc, x, self.by)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
