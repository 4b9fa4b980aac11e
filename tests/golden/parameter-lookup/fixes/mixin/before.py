"""A mixin without a base, reached through a callback."""
import torch
from torch import nn


class Typed:
    def cast(self, x):
        return x.to(next(p.dtype for p in self.parameters() if p.is_floating_point()))


class Net(Typed, nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(torch.cat(list(map(self.cast, x.split(1)))))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
