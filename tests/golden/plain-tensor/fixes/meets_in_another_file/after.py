"""The function that combines them is in another file, so the argument is moved."""

import torch
from maths import shift
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.by = torch.ones(4)

    def forward(self, x):
        h = self.fc(x)
        return shift(h, self.by.to(h.device))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
