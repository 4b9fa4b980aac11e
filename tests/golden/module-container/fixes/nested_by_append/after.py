"""Rows are built in a local and appended."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.grid = nn.ModuleList()
        for _ in range(2):
            row = nn.ModuleList()
            for _ in range(2):
                row.append(nn.Linear(4, 4))
            self.grid.append(row)

    def forward(self, x):
        for row in self.grid:
            x = row[0](x) + row[1](x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
