"""The owner is put straight into __dict__."""
import torch
from torch import nn


class Head(nn.Module):
    def __init__(self, owner):
        super().__init__()
        self.__dict__["owner"] = owner

    def forward(self, x):
        return x @ self.owner.fc.weight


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
