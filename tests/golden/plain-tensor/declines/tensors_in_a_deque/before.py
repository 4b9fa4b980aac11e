"""No move fits, and the helper does not look inside a deque."""

import torch
from torch import nn

from collections import deque


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.masks = deque([torch.ones(4).cuda(), torch.ones(4).cuda()])

    def forward(self, x):
        return x * self.masks[0]


def export(model, x):
    return torch.jit.trace(model, x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
