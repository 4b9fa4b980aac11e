"""It still has no dimensions."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) / torch.sinh(torch.tensor(2.0))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
