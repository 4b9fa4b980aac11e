"""The input is added into a host tensor."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        total = torch.zeros(x.size(0), 4)
        for _ in range(2):
            total += self.fc(x)
        return total


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
