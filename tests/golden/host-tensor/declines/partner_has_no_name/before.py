"""The partner comes from code out of sight, and cannot be read twice."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, block):
        super().__init__()
        self.block = block

    def forward(self, x):
        return self.block({"x": x}) + torch.arange(4)


class Block(nn.Module):
    def forward(self, batch):
        return batch["x"]


def build():
    return Net(globals()["Blo" + "ck"]())


def inputs():
    return (torch.randn(4, 4),)
