"""The tensor is a view of a weight."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.wt = self.fc.weight.t()

    def forward(self, x):
        return self.fc(x) @ self.wt


def check(m):
    assert not any(b.requires_grad for b in m.buffers())


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
