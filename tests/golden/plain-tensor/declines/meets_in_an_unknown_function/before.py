"""The table does not say where this function wants its arguments."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.side = torch.ones(4)

    def forward(self, x):
        return torch.hypot(x, self.side)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
