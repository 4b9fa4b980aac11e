"""The other model's child may be ours."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(2)]

    def forward(self, x):
        return self.layers[1](self.layers[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
