"""A list of registered parameters."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gains = []
        for i in range(2):
            gain = nn.Parameter(torch.rand(4))
            self.register_parameter(f"gain{i}", gain)
            self.gains.append(gain)

    def forward(self, x):
        return x * self.gains[0] + self.gains[1]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
