"""The blocks put their layers in eval mode."""

import torch
from torch import nn


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(4).eval()

    def forward(self, x):
        return self.norm(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = [Block() for _ in range(2)]

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
