"""The move would be in another file."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.mean = torch.ones(4)

    def forward(self, x):
        return x * 2


def build():
    from parent import Parent

    return Parent()


def inputs():
    return (torch.randn(4, 4),)
