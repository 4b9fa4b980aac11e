"""Rows start empty and are filled through the outer list."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.grid = [[] for _ in range(2)]
        for i in range(4):
            self.grid[i % 2].append(nn.Linear(4, 4))

    def forward(self, x):
        return sum(cell(x) for row in self.grid for cell in row)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
