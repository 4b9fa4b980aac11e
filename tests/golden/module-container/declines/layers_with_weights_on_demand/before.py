"""The defaultdict makes a layer with weights for a new key."""

from collections import defaultdict
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = defaultdict(lambda: nn.Linear(4, 4))
        self.heads["a"] = nn.Linear(4, 4)

    def forward(self, x):
        return self.heads["a"](x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
