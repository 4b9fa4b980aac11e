"""The flag is lost, so every batch initialises the layer again."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.shift = nn.Parameter(torch.zeros(4))
        self.is_ready = False

    def forward(self, x):
        if not self.is_ready:
            self.shift.data.copy_(x.mean(0))
            self.is_ready = True
        return x - self.shift


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
