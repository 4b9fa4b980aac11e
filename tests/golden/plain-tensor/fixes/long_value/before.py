"""A value on several lines gets a call with a line for each argument."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.tensor(
            [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]]
        )

    def forward(self, x):
        return x @ self.table


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
