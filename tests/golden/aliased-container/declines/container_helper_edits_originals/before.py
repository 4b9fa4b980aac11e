"""A helper edits the originals' weights through the list, which works on a replica."""

import torch
from torch import nn


class Clipper:
    def __init__(self, limit):
        self.limit = limit

    def run(self, layers):
        for layer in layers:
            list(layer.parameters())[0].data.clamp_(-self.limit, self.limit)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(3, 3), nn.Linear(3, 3)
        self.clipped = [self.first, self.second]
        self.clipper = Clipper(1.0)

    def forward(self, x):
        self.clipper.run(self.clipped)
        return self.second(self.first(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 3),)


BENIGN = True
