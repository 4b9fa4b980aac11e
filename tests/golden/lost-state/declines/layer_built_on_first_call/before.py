"""forward builds a layer when it first sees the input's width."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = None

    def forward(self, x):
        if self.fc is None:
            self.fc = nn.Linear(x.size(1), 2).to(x.device)
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
