"""The converted gate goes through F.relu with inplace given by position."""
import torch
import torch.nn as nn
import torch.nn.functional as F
import numpy as np


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.gate = nn.Parameter(torch.from_numpy(np.linspace(-1, 1, 4))).float()

    def forward(self, x):
        return F.relu(self.fc(x), True) * F.relu(self.gate, True)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
