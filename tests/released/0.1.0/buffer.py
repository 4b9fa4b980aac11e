"""The tensor meets the input inside a helper function."""
import torch
from torch import nn


def smooth(signal, kernel):
    return nn.functional.conv1d(signal[:, None], kernel)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("kernel", torch.ones(1, 1, 2) / 2, persistent=False)

    def forward(self, x):
        return smooth(x, self.kernel)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
