"""A subclass appends a layer from inside one of its children."""
import torch
from torch import nn


class Base(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(4, 4)
        self.stages = [self.first]

    def forward(self, x):
        for stage in self.stages:
            x = stage(x)
        return x


class Net(Base):
    def __init__(self):
        super().__init__()
        self.tail = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
        self.stages.append(self.tail[1])


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
