"""A parameter could not be replaced by a plain tensor."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(4).double()).float()

    def reset(self):
        self.gain = torch.ones(4)

    def forward(self, x):
        return x * self.gain


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
