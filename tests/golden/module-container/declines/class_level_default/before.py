"""The class attribute would hide the registered one."""
import torch
from torch import nn


class Net(nn.Module):
    layers = None

    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4), nn.Linear(4, 4)]

    def forward(self, x):
        return self.layers[1](self.layers[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
