"""The function has no module to ask."""

import torch
from torch import nn


def noise(shape):
    return torch.ones(shape, device="cuda:0")


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(noise(x.shape))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
