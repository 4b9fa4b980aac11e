"""A trace would freeze the move."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.w = torch.ones(4).cuda()

    def forward(self, x):
        return self.fc(x) * self.w


def export(model, x):
    return torch.jit.trace(model, x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
