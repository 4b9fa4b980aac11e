"""A script patches a model with a function's __get__."""
import torch
from torch import nn


def doubled(self, x):
    return 2 * nn.functional.linear(x, self.weight, self.bias)


def build():
    layer = nn.Linear(4, 4)
    layer.forward = doubled.__get__(layer)
    return layer


def check(model):
    assert isinstance(model, nn.Linear) and type(model).__name__ == "Linear"
    assert "doubled" not in nn.Linear.forward.__name__


def inputs():
    return (torch.randn(4, 4),)
