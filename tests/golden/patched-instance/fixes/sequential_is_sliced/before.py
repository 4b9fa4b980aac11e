"""A slice would be of the patched class too."""

import types

import torch
import torch.nn as nn


def fwd(self, x):
    for l in self[:-1]:
        x = l(x)
    return self[:1](x) + x


def build():
    m = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4), nn.Linear(4, 4))
    m.forward = types.MethodType(fwd, m)
    return m


def inputs():
    return (torch.randn(4, 4),)
