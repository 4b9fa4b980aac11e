"""A weak reference still leads to the original."""
import weakref

import torch
from torch import nn


class Head(nn.Module):
    def __init__(self, owner):
        super().__init__()
        self.owner = weakref.ref(owner)

    def forward(self, x):
        return self.owner().fc(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.head = Head(self)

    def forward(self, x):
        return self.head(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
