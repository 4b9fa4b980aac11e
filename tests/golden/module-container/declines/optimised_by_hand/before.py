"""The optimiser would be given the parameters twice."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(4, 4)
        self.heads = [nn.Linear(4, 4), nn.Linear(4, 4)]

    def all_weights(self):
        return list(self.parameters()) + [p for head in self.heads for p in head.parameters()]

    def forward(self, x):
        return sum(head(self.stem(x)) for head in self.heads)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
