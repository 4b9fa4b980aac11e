"""No input is known to be beside the weights."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, block):
        super().__init__()
        self.block = block
        self.w = torch.ones(4).cuda()

    def forward(self, x):
        return self.block([x]) * self.w


class Block(nn.Module):
    def forward(self, parts):
        return parts[0]


def build():
    return Net(globals()["Blo" + "ck"]())


def inputs():
    return (torch.randn(4, 4),)
