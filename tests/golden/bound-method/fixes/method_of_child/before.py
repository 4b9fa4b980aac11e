"""A child's method."""
import torch
from torch import nn


class Coder(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def encode(self, x):
        return self.fc(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.coder = Coder()
        self.encode = self.coder.encode

    def forward(self, x):
        return self.encode(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
