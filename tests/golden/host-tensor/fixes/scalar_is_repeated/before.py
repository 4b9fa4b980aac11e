"""A scalar on the host gets dimensions."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + torch.tensor(1.0).repeat(4)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
