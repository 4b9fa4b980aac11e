"""get_parameter raises an error on a replica."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return x @ self.fc.weight


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
