"""The file has its own `types`."""

import torch
from torch import nn

types = ["plain", "gated"]


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.step = lambda h: self.fc(h)

    def forward(self, x):
        return self.step(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
