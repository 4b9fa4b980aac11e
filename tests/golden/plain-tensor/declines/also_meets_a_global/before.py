"""The global would stay on the first device."""

import torch
from torch import nn

SHIFT = torch.ones(4).cuda()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.mask = torch.ones(4).cuda()

    def forward(self, x):
        return x * (self.mask + SHIFT)


def export(model, x):
    return torch.jit.trace(model, x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
