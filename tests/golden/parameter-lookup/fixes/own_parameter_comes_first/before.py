"""A module's own parameters come before its children's."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.gain = nn.Parameter(torch.ones(4))

    def forward(self, x):
        return self.fc(x.to(list(self.parameters())[0].dtype)) * self.gain


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
