"""Each replica would update its own copy."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.total = torch.zeros(4)

    def forward(self, x):
        self.total.add_(x.detach().sum(0))
        return x - self.total


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
