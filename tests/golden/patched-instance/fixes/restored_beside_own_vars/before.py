"""The function has a variable called `vars`."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


def build():
    model, vars = Net(), []
    old = model.forward
    model.forward = vars.append
    model.forward = old
    return model


def inputs():
    return (torch.randn(4, 4),)
