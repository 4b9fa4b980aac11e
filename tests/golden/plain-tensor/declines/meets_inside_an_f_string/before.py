"""libcst cannot change an expression inside a string."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.mean = torch.ones(4)

    def forward(self, x):
        self.note = f"{(x - self.mean).shape}"
        return x * 2


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
