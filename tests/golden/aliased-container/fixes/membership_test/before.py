"""A replica's layer is not in the original's list."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
        self.taps = [self.body[0]]

    def forward(self, x):
        out = 0
        for l in self.body:
            x = l(x)
            if l in self.taps:
                out = out + x
        return out + x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
