"""The list is registered after it is made, and one element is an argument."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, activation):
        super().__init__()
        self.layers = [nn.Linear(4, 4), activation]
        for i, layer in enumerate(self.layers):
            self.add_module(str(i), layer)

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def build():
    return Net(nn.PReLU())


def check(model):
    assert type(model.layers) is list and model.layers[0] is getattr(model, "0")
    model.layers.pop()
    assert len(model.layers) == 1


def inputs():
    return (torch.randn(4, 4),)
