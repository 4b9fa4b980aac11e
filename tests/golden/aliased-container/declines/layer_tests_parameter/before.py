"""The aliased layers move their own weights, and tell a learnt shift from a number by isinstance."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class Affine(nn.Module):
    def __init__(self, learn_shift):
        super().__init__()
        self.scale = nn.Parameter(torch.randn(4))
        self.shift = nn.Parameter(torch.randn(4)) if learn_shift else 0.0

    def forward(self, x):
        x = x * self.scale.to(x.device)
        if isinstance(self.shift, nn.Parameter):
            x = x + self.shift.to(x.device)
        return x


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = Affine(True)
        self.second = Affine(False)
        self.flows = [self.first, self.second]

    def forward(self, x):
        for flow in self.flows:
            x = flow(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
