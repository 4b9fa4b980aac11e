"""Registered layers are grouped in a defaultdict."""

from collections import defaultdict
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.heads = defaultdict(list)
        self.heads["a"].append(self.fc)

    def forward(self, x):
        return self.heads["a"][0](x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
