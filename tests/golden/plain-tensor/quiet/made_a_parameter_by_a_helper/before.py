"""The constructor always has it converted."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.w = torch.zeros(4, 4)
        self.reset()

    def reset(self):
        self.w[0] = 1
        self.w = nn.Parameter(self.w)

    def forward(self, x):
        return x @ self.w


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
