"""An expression needs brackets before the conversion."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(
            (2 * torch.ones(4)).double().float(), requires_grad=True
        )

    def forward(self, x):
        return x * self.gain


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
