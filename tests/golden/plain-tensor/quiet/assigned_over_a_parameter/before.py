"""Assigning a plain tensor to a parameter raises, and so leaves none."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(4))

    def calibrate(self):
        self.scale = torch.full((4,), 1.5)

    def forward(self, x):
        return x * self.scale


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
