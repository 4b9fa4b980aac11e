"""The function captures a local, so it stays nested."""
import types

import torch
from torch import nn


def scale(model, gain):
    def scaled(self, x):
        return gain * nn.functional.linear(x, self.weight)

    model.forward = types.MethodType(scaled, model)
    return model


def build():
    return scale(nn.Linear(4, 4), 3)


def inputs():
    return (torch.randn(4, 4),)
