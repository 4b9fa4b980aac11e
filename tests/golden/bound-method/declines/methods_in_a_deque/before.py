"""The helper does not look inside a deque."""

import torch
from torch import nn

from collections import deque


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.steps = deque([self.project, torch.tanh])

    def forward(self, x):
        for step in self.steps:
            x = step(x)
        return x

    def project(self, x):
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
