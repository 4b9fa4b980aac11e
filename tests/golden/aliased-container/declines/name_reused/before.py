"""add_module names by stage only, so a stage's earlier blocks are dropped."""
import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self, depths=(1, 2)):
        super().__init__()
        self.blocks = []
        for i, depth in enumerate(depths):
            for j in range(depth):
                block = nn.Linear(4, 4)
                self.add_module("stage%d" % i, block)
                self.blocks.append(block)

    def forward(self, x):
        for block in self.blocks:
            x = torch.tanh(block(x))
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
