"""The optional converted parameter has a class-level default of None."""
import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    layer_scale = None

    def __init__(self, init_scale=0.1):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if init_scale:
            self.layer_scale = nn.Parameter(torch.full((4,), init_scale, dtype=torch.float64)).float()

    def forward(self, x):
        h = self.fc(x)
        if self.layer_scale is not None:
            h = h * self.layer_scale
        return x + h


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
