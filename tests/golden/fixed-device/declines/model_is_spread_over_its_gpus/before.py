"""Each part goes to another GPU of the list."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, gpus):
        super().__init__()
        self.gpus = gpus
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + sum(self.part(i) for i in range(1))

    def part(self, i):
        return torch.ones(4).cuda(self.gpus[i])


def build():
    return Net([0, 1])


def inputs():
    return (torch.randn(4, 4),)
