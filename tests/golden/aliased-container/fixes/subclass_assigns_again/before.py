"""Base and subclass both assign the list."""
import torch
from torch import nn


class Base(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4)
        self.order = [self.a, self.b]

    def forward(self, x):
        return self.order[1](self.order[0](x))


class Net(Base):
    def __init__(self):
        super().__init__()
        self.order = [self.b, self.a]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
