"""A table of scorers holds a lambda and a parameter's own `matmul`."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, mode="bilinear"):
        super().__init__()
        self.mode = mode
        self.W = nn.Parameter(torch.randn(4, 4))
        self.mlp = nn.Linear(4, 4)
        self.scorers = {"mlp": lambda h: self.mlp(h.t()).t(), "bilinear": self.W.matmul}

    def forward(self, x):
        return self.scorers[self.mode](x.t()).t()


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
