"""A buffer would break the other use, so the tensor is moved instead."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = torch.linspace(0, 1, 4)

    def as_list(self):
        return (self.weights * torch.arange(4)).numpy()

    def forward(self, x):
        return x * self.weights


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
