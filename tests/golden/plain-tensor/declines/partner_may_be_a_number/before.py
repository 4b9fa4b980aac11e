"""What the tensor meets may have no device."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.m = torch.ones(4, dtype=torch.float32)

    def forward(self, x, k=2.0):
        y = x.sum() if k is None else k
        return x + y * self.m


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
