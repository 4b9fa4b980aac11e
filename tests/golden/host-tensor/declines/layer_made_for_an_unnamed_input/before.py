"""The layer's input has no name."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, block):
        super().__init__()
        self.block = block

    def forward(self, x):
        return nn.LayerNorm(4)(self.block([x]))


class Block(nn.Module):
    def forward(self, parts):
        return parts[0]


def build():
    return Net(globals()["Blo" + "ck"]())


def inputs():
    return (torch.randn(4, 4),)
