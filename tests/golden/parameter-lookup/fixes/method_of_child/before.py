"""The parent's forward calls a method of its child."""
import torch
from torch import nn


class Cell(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.GRUCell(4, 4)

    def start(self, n):
        return next(self.parameters()).new_zeros(n, 4)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = Cell()

    def forward(self, x):
        return self.cell.rnn(x, self.cell.start(len(x)))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
