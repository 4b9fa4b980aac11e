"""Outside code replaces the child whose method is kept."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.enc = nn.Sequential(nn.Linear(4, 4))
        self.op = self.enc.forward

    def forward(self, x):
        return self.op(x)


def build():
    m = Net()
    m.enc = nn.Sequential(nn.Tanh(), m.enc)
    return m


def inputs():
    return (torch.randn(4, 4),)
