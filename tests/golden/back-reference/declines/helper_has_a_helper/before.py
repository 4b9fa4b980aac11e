"""A helper holds another helper that holds a layer."""
import functools
import math

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F


class Inner:
    def __init__(self, layer):
        self.layer = layer

    def run(self, x):
        return self.layer(x)

class Outer:
    def __init__(self, a, b):
        self.a = a
        self.inner = Inner(b)

    def run(self, x):
        return self.inner.run(self.a(x))

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.fc2 = nn.Linear(4, 4)
        self.helper = Outer(self.fc, self.fc2)

    def forward(self, x):
        return self.helper.run(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
