"""The cached value would be the original's."""

import functools

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    @functools.cached_property
    def device(self):
        return next(self.parameters()).device

    def forward(self, x):
        return self.fc(x) + torch.ones(4).to(self.device)


def build():
    m = Net().cuda()
    m.device
    return m


def inputs():
    return (torch.randn(4, 4),)
