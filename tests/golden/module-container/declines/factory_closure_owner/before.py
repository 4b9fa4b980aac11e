"""A factory handed to a helper gives each cell its network."""
import torch
import torch.nn as nn
import torch.nn.functional as F
from functools import partial


class Cell(nn.Module):
    def __init__(self, width, net):
        super().__init__()
        self.net = net
        self.fc = nn.Linear(width, width)

    def forward(self, x):
        return self.fc(x) / self.net.temperature


def make_stack(factory, widths):
    return [factory(width) for width in widths]


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.temperature = 2.0
        self.layers = make_stack(partial(Cell, net=self), [4, 4])
        self.out = nn.Linear(4, 2)

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return self.out(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
