"""`forward` changes the list, and a replica's copy is thrown away."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.steps = [self.one, self.two]

    def forward(self, x):
        self.steps.reverse()
        return self.steps[0](x) + self.steps[1](x)

    def one(self, x):
        return self.fc(x)

    def two(self, x):
        return self.fc(x).relu()


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
