"""Nothing can be registered before Module.__init__."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        self.layers = [nn.Linear(4, 4), nn.Linear(4, 4)]
        super().__init__()

    def forward(self, x):
        return self.layers[1](self.layers[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
