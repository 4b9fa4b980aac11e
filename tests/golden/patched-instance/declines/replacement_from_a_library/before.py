"""A library's wrapper keeps the old `forward`."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


def build():
    model = Net()
    model.forward = torch.vmap(model.forward)
    return model


def inputs():
    return (torch.randn(4, 4),)
