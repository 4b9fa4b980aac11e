"""Host positions go into a layer."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.position = nn.Embedding(4, 4)

    def forward(self, x):
        return self.fc(x) + self.position(torch.arange(4)).sum(0)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
