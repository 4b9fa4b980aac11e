"""The items of both kinds of dict are reversed."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = {"a": nn.Linear(4, 4), "b": nn.Linear(4, 4)}
        self.gains = {"a": nn.Parameter(torch.randn(4)), "b": nn.Parameter(torch.randn(4))}

    def forward(self, x):
        for _, head in reversed(self.heads.items()):
            x = head(x)
        for _, gain in reversed(self.gains.items()):
            x = x * gain + 1
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
