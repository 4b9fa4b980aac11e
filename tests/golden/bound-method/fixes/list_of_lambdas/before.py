"""Lambdas over self in a list become methods."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.steps = [lambda x: self.fc(x), lambda x: -x]

    def forward(self, x):
        return self.steps[1](self.steps[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
