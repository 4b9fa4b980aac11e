"""The inner lists are made where they cannot be wrapped alone."""

import torch
from torch import nn


def stage():
    return [nn.Linear(4, 4), nn.Linear(4, 4)]


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stages = [stage(), stage()]

    def forward(self, x):
        for layers in self.stages:
            for layer in layers:
                x = layer(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
