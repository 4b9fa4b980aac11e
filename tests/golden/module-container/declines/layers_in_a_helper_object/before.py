"""An object that is no Module makes and runs layers."""

import torch
from torch import nn


class Block:
    def __init__(self):
        self.fc = nn.Linear(4, 4)

    def __call__(self, x):
        return self.fc(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.block = Block()

    def forward(self, x):
        return self.block(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
