"""The tensor on the GPU is also handed out."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, block):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.block = block
        self.w = torch.ones(4).cuda()

    def forward(self, x):
        h = self.fc(x)
        return self.block([h]) * self.w + self.block([self.w])


class Block(nn.Module):
    def forward(self, parts):
        return parts[0]


def build():
    return Net(globals()["Blo" + "ck"]())


def inputs():
    return (torch.randn(4, 4),)
