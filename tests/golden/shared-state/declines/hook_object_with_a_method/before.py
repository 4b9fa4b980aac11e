"""A hook object keeps the output, which forward reads."""

import torch
from torch import nn


class Saved:
    def __init__(self, layer):
        self.handle = layer.register_forward_hook(self.keep)

    def keep(self, module, inputs, output):
        self.features = output


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.saved = [Saved(self.fc)]

    def forward(self, x):
        return self.fc(x) + self.saved[0].features


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
