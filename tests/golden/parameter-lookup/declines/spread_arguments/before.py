"""The helper cannot take arguments that are spread."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        options = (True,)
        return self.fc(x) + sum(p.sum() for p in self.parameters(*options))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
