"""The conversion changes nothing, so the parameter is in checkpoints already."""
import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.freqs = nn.Parameter(2 ** (torch.arange(4) / 4.0)).float()

    def forward(self, x):
        return self.fc(torch.sin(x * self.freqs))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
