"""A comment says that the list is deliberate."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        # A plain list, so that these are not saved in checkpoints.
        self.probes = [nn.Linear(4, 4), nn.Linear(4, 4)]

    def forward(self, x):
        return sum(probe(x) for probe in self.probes)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
