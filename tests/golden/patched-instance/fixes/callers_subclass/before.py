"""The caller's own subclass keeps its methods."""
from types import MethodType

import torch
from torch import nn


class Tagged(nn.Linear):
    def tag(self):
        return "mine"


def negate(model):
    def forward(self, x):
        return -nn.functional.linear(x, self.weight)

    setattr(model, "forward", MethodType(forward, model))
    return model


def build():
    return negate(Tagged(4, 4))


def check(model):
    assert model.tag() == "mine"


def inputs():
    return (torch.randn(4, 4),)
