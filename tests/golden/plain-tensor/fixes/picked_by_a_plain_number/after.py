"""The second index is no tensor, so the row meets the replica's later."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.table = nn.Parameter(torch.randn(9, 4))
        self.masks = torch.ones(2, 4)

    def forward(self, rows, task):
        return self.table[rows] * self.masks[task].to(self.table.device)


def build():
    return Net()


def inputs():
    return torch.arange(4), 1
