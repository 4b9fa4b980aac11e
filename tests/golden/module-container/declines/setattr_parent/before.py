"""Each listed cell is given its network through setattr."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class Cell(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) / self.net.temperature


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.temperature = 2.0
        self.layers = [Cell() for _ in range(2)]
        for cell in self.layers:
            setattr(cell, "net", self)
        self.out = nn.Linear(4, 2)

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return self.out(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
