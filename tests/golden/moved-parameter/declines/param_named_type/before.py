"""The converted type embedding is called `type`, like a method of Module."""
import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.tok = nn.Linear(4, 4)
        self.type = nn.Parameter(torch.randn(2, 4, dtype=torch.float64)).float()

    def forward(self, x):
        return self.tok(x) + self.type[0]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
