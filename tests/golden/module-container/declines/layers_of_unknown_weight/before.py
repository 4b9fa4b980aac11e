"""The table does not know these layers."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.steps = [nn.Tanhshrink(), nn.Softshrink()]

    def forward(self, x):
        for step in self.steps:
            x = step(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
