"""A parameter of integers cannot require gradients."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.p = nn.Parameter(torch.ones(4)).to("cpu", torch.int64)

    def forward(self, x):
        return x * self.p


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
