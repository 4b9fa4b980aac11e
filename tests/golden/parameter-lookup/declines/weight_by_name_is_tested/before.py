"""A replica's weight is no Parameter."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) * isinstance(self.get_parameter("fc.weight"), nn.Parameter)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
