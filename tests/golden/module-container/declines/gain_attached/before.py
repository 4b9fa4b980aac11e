"""The listed filters have only a fixed kernel, until the owner attaches a parameter to each."""
import torch
import torch.nn.functional as F
from torch import nn


class Band(nn.Module):
    def __init__(self, k):
        super().__init__()
        self.register_buffer("kernel", torch.eye(4).roll(k, 0), persistent=False)
        self.gain = 1.0

    def forward(self, x):
        return self.gain * (x @ self.kernel)


class Net(nn.Module):
    def __init__(self, learn_gain=True):
        super().__init__()
        self.bands = [Band(k) for k in range(3)]
        if learn_gain:
            for band in self.bands:
                band.gain = nn.Parameter(torch.ones(4))
        self.fc = nn.Linear(4, 2)

    def forward(self, x):
        return self.fc(sum(band(x) for band in self.bands))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
