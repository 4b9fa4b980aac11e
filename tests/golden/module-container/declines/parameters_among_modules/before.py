"""No one loop registers both kinds."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.parts = [nn.Linear(4, 4), nn.Parameter(torch.ones(4))]

    def forward(self, x):
        return self.parts[0](x) * self.parts[1]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
