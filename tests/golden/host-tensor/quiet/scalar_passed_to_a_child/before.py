"""It has no dimensions there either."""

import torch
from torch import nn


class Cool(nn.Module):
    def forward(self, x, t):
        return x.relu() / t.clamp(min=0.1)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.cool = Cool()

    def forward(self, x):
        return self.cool(x, torch.tensor(0.5))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
