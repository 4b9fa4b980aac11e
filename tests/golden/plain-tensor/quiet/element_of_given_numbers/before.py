"""An element of a vector has no dimensions."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, bounds=(0, 1, 2)):
        super().__init__()
        bounds = torch.tensor(bounds, dtype=torch.float32)
        self.offset = 0.5 + bounds[0]

    def forward(self, x):
        return x + self.offset


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
