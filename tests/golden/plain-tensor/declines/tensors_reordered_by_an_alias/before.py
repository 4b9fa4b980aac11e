"""No move fits, and a replica would change only its copy of the list."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.masks = [torch.ones(4).cuda(), torch.ones(4).cuda()]

    def forward(self, x):
        masks = self.masks
        masks *= 1
        return x * masks[0]


def export(model, x):
    return torch.jit.trace(model, x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
