"""Lists of layers are collected in a defaultdict."""

from collections import defaultdict
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = defaultdict(list)
        for name in ("a", "b"):
            self.heads[name].append(nn.Linear(4, 4))

    def forward(self, x):
        return self.heads["a"][0](x) + self.heads["b"][0](x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
