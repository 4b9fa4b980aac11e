"""A slice of a Sequential is a new module without a name."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4), nn.Linear(4, 4))
        self.stages = [self.body[:1], self.body[1:]]

    def forward(self, x):
        return self.stages[1](self.stages[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
