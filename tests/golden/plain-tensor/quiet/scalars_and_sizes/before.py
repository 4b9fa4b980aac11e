"""A converted number, one step of a schedule, and the parts of a shape."""
import numpy as np
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, degrees=40):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.angle = torch.tensor(np.radians(degrees))
        self.schedule = torch.linspace(start=0.1, end=1.0, steps=5)
        self.rows, self.columns = self.fc.weight.shape

    def forward(self, x, epoch=0):
        return self.fc(x) * self.angle / self.schedule[epoch] * self.rows


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
