"""The layers are reached through copies of their containers."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = nn.ModuleDict(
            {"a": nn.Linear(4, 4), "b": nn.Linear(4, 4)},
        )
        self.blocks = nn.ModuleList([nn.Linear(4, 4), nn.Linear(4, 4)])

    def forward(self, x):
        for head in {**self.heads}.values():
            x = head(x)
        for block in list(self.blocks).copy():
            x = block(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
