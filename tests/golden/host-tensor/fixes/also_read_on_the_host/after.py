"""The tensor is also turned into an array, so it is moved only where it meets."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        ramp = torch.arange(4)
        scale = float(ramp.numpy().sum())
        return (x + ramp.to(x.device)) * scale


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
