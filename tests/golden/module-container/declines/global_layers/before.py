"""Other models may hold the same layers."""

import torch
from torch import nn

FIRST, SECOND = nn.Linear(4, 4), nn.Linear(4, 4)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.steps = [FIRST, SECOND]

    def forward(self, x):
        for step in self.steps:
            x = step(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
