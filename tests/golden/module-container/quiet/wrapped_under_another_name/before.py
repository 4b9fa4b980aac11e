"""forward runs only the Sequential."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.parts = [nn.Linear(4, 4), nn.ReLU()]
        self.body = nn.Sequential(*self.parts)

    def forward(self, x):
        return self.body(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
