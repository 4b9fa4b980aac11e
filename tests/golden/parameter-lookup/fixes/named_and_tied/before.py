"""A tied weight counts once, and names keep their form."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4)
        self.b.weight = self.a.weight
        self.gain = nn.Parameter(torch.ones(1))

    def forward(self, x):
        decay = sum(p.square().sum() for name, p in self.named_parameters() if name.endswith(".weight"))
        own = sum(p.sum() for p in self.parameters(recurse=False))
        return self.b(self.a(x)) + decay + own


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
