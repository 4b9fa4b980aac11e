"""A parameter cannot be changed in place."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.w = nn.Parameter(torch.empty(4)).cuda()
        self.w.uniform_(-1, 1)

    def forward(self, x):
        return self.fc(x) * self.w


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
