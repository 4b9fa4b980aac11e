"""The empty tensor is replaced by a parameter."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.empty(0)
        self.make_table()

    def make_table(self):
        self.table = nn.Parameter(torch.rand(4))

    def forward(self, x):
        return x * self.table


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
