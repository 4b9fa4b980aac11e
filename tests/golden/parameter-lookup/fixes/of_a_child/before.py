"""A child's parameters are empty too."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(4, 4)
        self.body = nn.Sequential(nn.Linear(4, 4))

    def forward(self, x):
        x = self.stem(x.to(next(self.stem.parameters()).dtype))
        return self.body(x) + sum(p.norm() for layer in self.body for p in layer.parameters())


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
