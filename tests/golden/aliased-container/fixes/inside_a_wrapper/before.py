"""The elements are registered by the child that they are handed to."""
import torch
from torch import nn


class Chain(nn.Module):
    def __init__(self, layers):
        super().__init__()
        self.layers = nn.ModuleList(layers)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.cells = [nn.Linear(4, 4), nn.Linear(4, 4)]
        self.chain = Chain(self.cells)

    def forward(self, x):
        return self.cells[1](self.cells[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
