"""A registered dict cannot be reversed."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = {"a": nn.Parameter(torch.ones(4)), "b": nn.Parameter(torch.ones(4))}

    def forward(self, x):
        for head in reversed(self.heads):
            x = x * self.heads[head]
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
