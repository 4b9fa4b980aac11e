"""The branch that runs once defines a function."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.is_ready = False
        self.shift = nn.Parameter(torch.zeros(4))

    def forward(self, x):
        if not self.is_ready:
            self.is_ready = True

            def centre(t):
                return t.detach().mean(0)

            self.shift.data.copy_(centre(x))
        return x + self.shift


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
