"""Elements of a list are moved where they are used."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.shifts = [torch.ones(4) * i for i in range(2)]

    def forward(self, x):
        for shift in self.shifts:
            x = x + shift.to(x.device)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
