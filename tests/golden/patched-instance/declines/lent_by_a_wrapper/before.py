"""A wrapper puts its own method on the layer that it keeps."""
import torch
from torch import nn


class Doubler:
    def __init__(self, layer):
        self.layer = layer
        self.layer.forward = self.run

    def run(self, x):
        return 2 * nn.functional.linear(x, self.layer.weight)


def build():
    return Doubler(nn.Linear(4, 4)).layer


def inputs():
    return (torch.randn(4, 4),)
