"""The constructor runs the layers before it registers them."""
import functools
import math

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Conv1d(1, 2, 1), nn.ReLU()]
        n = self.features(torch.zeros(1, 4)).size(1)
        self.net = nn.ModuleList(self.layers)
        self.fc = nn.Linear(n, 4)

    def features(self, x):
        x = x.unsqueeze(1)
        for layer in self.layers:
            x = layer(x)
        return x.flatten(1)

    def forward(self, x):
        return self.fc(self.features(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
