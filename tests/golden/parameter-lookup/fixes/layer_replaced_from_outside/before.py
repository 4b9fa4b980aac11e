"""The first layer is replaced by one without a weight."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(4, 4)
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(self.head(x.to(next(self.parameters()).dtype)))


def build():
    m = Net()
    m.head = nn.Identity()
    return m


def inputs():
    return (torch.randn(4, 4),)
