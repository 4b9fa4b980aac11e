"""ModuleDict refuses keys that are not strings."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.by_size = {size: nn.Linear(4, 4) for size in (2, 4)}

    def forward(self, x):
        return self.by_size[x.size(1)](x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
