"""A Sequential would call the ModuleList."""
import torch
from torch import nn


class Net(nn.Sequential):
    def __init__(self):
        super().__init__(nn.Linear(4, 4))
        self.extras = [nn.Linear(4, 4), nn.Linear(4, 4)]

    def forward(self, x):
        return sum(extra(super(Net, self).forward(x)) for extra in self.extras)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
