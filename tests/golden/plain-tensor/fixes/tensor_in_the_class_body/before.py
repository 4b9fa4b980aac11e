"""A class attribute is combined with the input."""

import torch
from torch import nn


class Net(nn.Module):
    MEAN = torch.tensor([0.5, 0.4, 0.4, 0.3])

    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x - self.MEAN) * Net.MEAN


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
