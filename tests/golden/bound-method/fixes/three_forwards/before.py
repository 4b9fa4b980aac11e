"""One flag cannot choose among three."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, kind=2):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.forward = self.one if kind == 0 else self.two if kind == 1 else self.three

    def one(self, x):
        return self.fc(x)

    def two(self, x):
        return self.fc(x) * 2

    def three(self, x):
        return self.fc(x) * 3


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
