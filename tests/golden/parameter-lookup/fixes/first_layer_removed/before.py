"""The first layer may be gone."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.e = nn.Linear(4, 4)
        self.fc = nn.Linear(4, 4)

    def drop(self):
        delattr(self, "e")

    def forward(self, x):
        return self.fc(x).to(next(self.parameters()).dtype)


def build():
    m = Net()
    m.drop()
    return m


def inputs():
    return (torch.randn(4, 4),)
