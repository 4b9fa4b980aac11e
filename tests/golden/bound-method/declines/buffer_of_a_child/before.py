"""The captured buffer is registered on a child, not on the module."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        w = torch.ones(4)
        self.fc.register_buffer("w", w)
        self.op = lambda x: self.fc(x) * w

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
