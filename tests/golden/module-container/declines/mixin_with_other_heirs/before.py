"""The class also serves as a base for plain objects."""
import torch
from torch import nn


class Composite:
    def fill(self):
        self.parts = [nn.Linear(4, 4), nn.Linear(4, 4)]

    def run(self, x):
        return sum(part(x) for part in self.parts)


class Plain(Composite):
    pass


class Net(Composite, nn.Module):
    def __init__(self):
        super().__init__()
        self.fill()

    def forward(self, x):
        return self.run(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
