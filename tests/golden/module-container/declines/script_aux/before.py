"""The model is scripted for export; its auxiliary heads are skipped there and cannot be scripted."""
import torch
import torch.nn.functional as F
from torch import nn


class Aux(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 2)

    def forward(self, h, **kwargs):
        return self.fc(h)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(4, 4)
        self.out = nn.Linear(4, 2)
        self.aux = [Aux() for _ in range(2)]

    @torch.jit.unused
    def deep_supervision(self, h):
        return sum(head(h) for head in self.aux)

    def forward(self, x):
        h = self.body(x)
        y = self.out(h)
        if self.training:
            y = y + 0.3 * self.deep_supervision(h)
        return y


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
