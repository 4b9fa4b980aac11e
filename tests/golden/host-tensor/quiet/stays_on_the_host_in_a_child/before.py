"""The child computes a plain number from it."""

import torch
from torch import nn


class Area(nn.Module):
    def forward(self, x, sizes):
        return x * int((sizes.prod(1) * sizes[:, 0])[0])


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.area = Area()

    def forward(self, x):
        return self.area(x, torch.tensor([[2, 2], [1, 1]]))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
