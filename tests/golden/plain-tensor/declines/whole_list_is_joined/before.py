"""There is no one element to move."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens = [torch.ones(1, 4), torch.ones(1, 4)]

    def forward(self, x):
        return torch.cat([x, *self.tokens])[:-2]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
