"""The variable must still get the method."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        step = self.step = self.project
        self.width = step(torch.ones(1, 4)).size(1)

    def forward(self, x):
        return self.step(x)

    def project(self, x):
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
