"""A recursive helper replaces norms through _modules."""
import functools
import math

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F


def replace_relu(m):
    for name, child in m._modules.items():
        if isinstance(child, nn.ReLU):
            m._modules[name] = nn.Tanh()
        else:
            replace_relu(child)

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Conv1d(4, 4, 1), nn.ReLU()]
        self.net = nn.Sequential(*self.layers)

    def forward(self, x):
        x = x.unsqueeze(2)
        for layer in self.layers:
            x = layer(x)
        return x

def build():
    m = Net()
    replace_relu(m)
    return m


def inputs():
    return (torch.randn(4, 4),)
