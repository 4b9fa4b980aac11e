"""The shared layer would be saved twice."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.shared = nn.Linear(4, 4)
        self.heads = [nn.Sequential(self.shared, nn.Linear(4, 4)) for _ in range(2)]

    def forward(self, x):
        return self.heads[0](x) + self.heads[1](x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
