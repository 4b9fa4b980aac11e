"""A tuple without brackets."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.pair = nn.ModuleList((nn.Linear(4, 4), nn.Linear(4, 4)))

    def forward(self, x):
        first, second = self.pair
        return second(first(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
