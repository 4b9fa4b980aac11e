"""Strings and brackets that reach the margin do not end the class."""
import torch
from torch import nn


class Net(nn.Module):
    """An example:

class Other:
    def forward(self, x):
        pass
    """

    def describe(self):
        return [
len("a"),
        ]

    @staticmethod
    def usage():
        return """
    def __init__(self):
"""

    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4), nn.Linear(4, 4)]

    def forward(self, x):
        return self.layers[1](self.layers[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
