"""The parameters are handed out on their own."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.ps = [nn.Parameter(torch.randn(4)) for _ in range(2)]

    def arch_parameters(self):
        return self.ps

    def forward(self, x):
        return self.fc(x) * self.ps[0] + self.ps[1]


def check(m):
    assert not {id(p) for p in m.parameters()} & {id(p) for p in m.arch_parameters()}


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
