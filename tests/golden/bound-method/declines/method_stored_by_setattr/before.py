"""A bound method is stored with setattr."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        setattr(self, "step", self.run)

    def forward(self, x):
        return self.step(x)

    def run(self, x):
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
