"""The replacement calls the original's forward."""
import types

import torch
from torch import nn


def build():
    model = nn.Linear(4, 4)
    old = model.forward

    def forward(self, x):
        return -old(x)

    model.forward = types.MethodType(forward, model)
    return model


def inputs():
    return (torch.randn(4, 4),)
