"""Each listed cell is told its network, to read a setting from it."""
import torch
import torch.nn.functional as F
from torch import nn


class Cell(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return x + self.net.step_size * self.fc(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.step_size = 0.5
        self.cells = [Cell() for _ in range(2)]
        for cell in self.cells:
            cell.net = self
        self.out = nn.Linear(4, 2)

    def forward(self, x):
        for cell in self.cells:
            x = cell(x)
        return self.out(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
