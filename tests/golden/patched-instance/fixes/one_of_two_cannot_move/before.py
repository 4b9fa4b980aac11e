"""The new forward calls the saved one, so neither is moved."""
import types

import torch
from torch import nn


def doubled(self, x):
    return 2 * self.old_forward(x)


def build():
    model = nn.Linear(4, 4)
    model.old_forward = model.forward
    model.forward = types.MethodType(doubled, model)
    return model


def inputs():
    return (torch.randn(4, 4),)
