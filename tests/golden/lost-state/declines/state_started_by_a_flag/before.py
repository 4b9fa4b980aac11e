"""The first step makes the state, which later calls fill."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.state = []

    def forward(self, x, is_first=True):
        if is_first:
            self.state = [torch.zeros_like(x)]
        self.state[0] = self.fc(x) + self.state[0].detach()
        return self.state[0]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
