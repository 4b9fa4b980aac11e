"""A context manager saves and restores."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


class Patch:
    def __init__(self, m):
        self.m = m

    def __enter__(self):
        self.old = self.m.forward
        self.m.forward = torch.relu

    def __exit__(self, *a):
        self.m.forward = self.old


def build():
    m = Net()
    with Patch(m):
        pass
    return m


def inputs():
    return (torch.randn(4, 4),)
