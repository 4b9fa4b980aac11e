"""The global is imported."""

import settings
import torch
from settings import MEAN
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc((x - MEAN) / settings.STD)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
