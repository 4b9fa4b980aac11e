"""forward would run the new child too."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(4, 4)
        self.extras = [nn.Linear(4, 4), nn.Linear(4, 4)]

    def forward(self, x):
        for child in self.children():
            x = child(x)
        return sum(extra(x) for extra in self.extras)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
