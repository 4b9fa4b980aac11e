"""Frozen models would start to follow train()."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.judges = [nn.Sequential(nn.Linear(4, 4), nn.Dropout()).eval() for _ in range(2)]

    def forward(self, x):
        return sum(judge(x) for judge in self.judges)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
